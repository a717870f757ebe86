# The ways in which Java programs are run as tests. java.cmake describes the two commands; counters come first.

set(compiled "^programs/(Jit|MemLoopsUnderGc|MemLongListDeepStack|MemOldToYoung)")

# These programs would pass on an interpreter too, so the counters show that they test the compiler.
java_counters("${compiled}.*/(batch|scavenge|deoptimize)" jit.compiles=1)
java_counters("^programs/(Jit(Arithmetic|BigSwitch|CallSites|DeoptState|LateSubclass|LoopExceptions|OsrLocals|StaticInit|TracesAndMessages)|Mem(LoopsUnderGc|LongListDeepStack|OldToYoung))/(batch|scavenge|deoptimize)"
              jit.osr_compiles=1 jit.osr_entries=1 jit.deoptimizations=1)
java_counters("^programs/Jit(CallSites|LateSubclass)/batch" jit.broken_assumptions=1)
java_counters("^programs/JitDeoptState/batch" jit.objects_materialized=1)
java_counters("^programs/JitEscapes/batch" jit.replaced_allocations=1 jit.elided_locks=1 jit.objects_materialized=1)
java_counters("^programs/JitIgnoredExceptions/batch" jit.ignored_exceptions=6)
java_counters("^programs/JitRestlessCallSite/batch" jit.compiles=24..40)
java_counters("^programs/JitLoopShapes/batch" jit.predicated_checks=1 jit.strip_mined_loops=1)
java_counters("^programs/JitInvalidatedFrames/batch" jit.broken_assumptions=4 jit.invalidated_frames=4)
java_counters("^programs/Mem(LoopsUnderGc|LongListDeepStack|OldToYoung)/" gc.young=1)
java_counters("^programs/Mem(LoopsUnderGc|LongListDeepStack)/batch" gc.moved_under_compiled_frames=1)
java_counters("^programs/MovedUnderCompiledFrame/batch"
              jit.compiles=1..1 jit.deoptimizations=0..0 gc.moved_under_compiled_frames=2)
java_counters("^programs/JitInnerPointers/batch" gc.moved_under_compiled_frames=1)
java_counters("^programs/SymbolChurn/" classes.unloaded=2000 symbols.freed=8000)
java_counters("^programs/LoaderChurn/" gc.full=1)
java_counters("/interpreted" jit.compiles=0..0)

java_mode(default ".")
java_mode(interpreted "^programs/" -Xint)
java_mode(batch "^programs/" -Xbatch)
java_mode(scavenge "${compiled}" -Xbatch -XX:+ScavengeALot -XX:ScavengeALotInterval=10)
java_mode(collect_always "^programs/(Lang|BadLinkage|BadJsrRet)" -Xint -XX:+ScavengeALot)
java_mode(deoptimize "${compiled}" -Xbatch -XX:+DeoptimizeALot)
java_mode(small_heap "^kernels/" -Xmn2m -XX:+VerifyAfterGC)
