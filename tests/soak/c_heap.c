// Tells Java tests how much of the C heap is in use.
#include <jni.h>
#include <malloc.h>

JNIEXPORT jlong JNICALL Java_Footprint_cHeapBytes(JNIEnv *env, jclass footprint) {
    const struct mallinfo2 heap = mallinfo2();
    return (jlong)(heap.uordblks + heap.hblkhd);
}
