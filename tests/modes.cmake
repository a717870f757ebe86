# The ways in which Java programs are run as tests. java.cmake describes the two commands; counters come first.

set(compiled "^programs/(Jit|MemLoopsUnderGc|MemLongListDeepStack|MemOldToYoung)")

java_counters("^programs/Mem(LoopsUnderGc|LongListDeepStack|OldToYoung)/" gc.young=1)
java_counters("^programs/Jit.*/(batch|scavenge|deoptimize)" jit.compiles=1)
java_counters("^programs/JitOsrLocals/batch" jit.osr_compiles=1)

java_mode(default ".")
java_mode(interpreted "^programs/" -Xint)
java_mode(batch "^programs/" -Xbatch)
java_mode(scavenge "${compiled}" -Xbatch -XX:+ScavengeALot -XX:ScavengeALotInterval=1000)
java_mode(deoptimize "${compiled}" -Xbatch -XX:+DeoptimizeALot)
java_mode(small_heap "^kernels/" -Xmn2m -XX:+VerifyAfterGC)
