/** Replaces a native method of the class library, which gets a warning. */
public class Rebinding {
    static native void replaceGc();

    public static void main(String[] args) {
        System.loadLibrary("native_interface");
        replaceGc();
    }
}
