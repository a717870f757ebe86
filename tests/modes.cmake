# The ways in which Java programs are run as tests. java.cmake describes the two commands; counters come first.

set(hot "Jit|MemLoopsUnderGc|MemLongListDeepStack|MemOldToYoung")
set(compiled "^programs/(${hot}|MovedUnder|ThrTorn|ThrLate)")

# These programs would pass on an interpreter too, so the counters show that they test the compiler.
java_counters("/tier1" jit.tier1_compiles=1 jit.tier2_compiles=0..0)
java_counters("/llvm" jit.tier1_compiles=0..0 jit.tier2_compiles=1)
java_counters("/tiered" jit.tier1_compiles=1 jit.tier2_compiles=1)
java_counters("^programs/(Jit(Arithmetic|BigSwitch|CallSites|DeoptState|LateSubclass|LoopExceptions|OsrLocals|StaticInit|TracesAndMessages)|Mem(LoopsUnderGc|LongListDeepStack|OldToYoung))/(tier1|llvm|tiered)"
              jit.osr_compiles=1 jit.osr_entries=1 jit.deoptimizations=1)
java_counters("^programs/Jit(CallSites|LateSubclass)/(tier1|llvm)$" jit.broken_assumptions=1)
java_counters("^programs/JitDeoptState/(tier1|llvm)$" jit.objects_materialized=1)
java_counters("^programs/JitEscapes/(tier1|llvm)$" jit.replaced_allocations=1 jit.elided_locks=1 jit.objects_materialized=1)
java_counters("^programs/JitReenteredLocks/(tier1|llvm)$" jit.reentered_locks=4 jit.deoptimizations=1)
java_counters("^programs/JitShortLived/(tier1|llvm)$" jit.replaced_boxes=1 jit.unrolled_trips=1 jit.stored_receivers=1)
java_counters("^programs/JitShortLived/llvm$" jit.peeled_loops=1 jit.late_allocations=1)
java_counters("^programs/JitShortLived/tiered$" jit.surveys=1 jit.surveys_used=1)
java_counters("^programs/JitIgnoredExceptions/(tier1|llvm)$" jit.ignored_exceptions=6)
java_counters("^programs/JitRestlessCallSite/(tier1|llvm)$" jit.compiles=24..40)
java_counters("^programs/JitLoopShapes/(tier1|llvm)$" jit.predicated_checks=1)
java_counters("^programs/JitLoopShapes/llvm$" jit.strip_mined_loops=1)
java_counters("^programs/JitOffHeapLoops/llvm$" jit.predicated_alignments=1 jit.hoisted_keep_alives=1)
java_counters("^programs/JitOsrLocals/tiered" jit.tier2_osr_compiles=1 jit.frames_promoted=1)
java_counters("^programs/JitInvalidatedFrames/(tier1|llvm)$" jit.broken_assumptions=4 jit.invalidated_frames=4)
java_counters("^programs/JitUnloadedUnderFrames/(tier1|llvm)$" jit.invalidated_frames=4 jit.objects_materialized=1)
java_counters("^programs/Mem(LoopsUnderGc|LongListDeepStack|OldToYoung)/" gc.young=1)
java_counters("^programs/Mem(LoopsUnderGc|LongListDeepStack)/(tier1|llvm)$" gc.moved_under_compiled_frames=1)
java_counters("^programs/MemIdleThreads/(default|interpreted|batch)" gc.young=200 gc.stack_visits=1..6000 gc.cards_unsealed=4)
java_counters("^programs/MovedUnderCompiledFrame/(tier1|llvm)$"
              jit.compiles=1..1 jit.deoptimizations=0..0 gc.moved_under_compiled_frames=2)
java_counters("^programs/JitInnerPointers/(tier1|llvm)$" gc.moved_under_compiled_frames=1)
java_counters("^programs/JitVectorLoops/lanes" jit.vectorized_outer_loops=4 jit.vectorized_divergent_loops=1
              jit.vectorized_early_exits=2 jit.vectorized_recurrences=2 jit.vectorized_scattered_loads=1
              jit.loads_hoisted_over_stores=1)
java_counters("^programs/JitVectorLoops/lanes_avx2" jit.unmasked_loads=2)
java_counters("^programs/JitRowSweeps/tiles" jit.tiled_nests=5)
java_counters("^programs/JitAllocations/llvm" jit.merged_allocations=6 jit.unzeroed_arrays=4)
java_counters("^programs/JitOptionals/(tier1|llvm)$" jit.replaced_phis_of_constants=2 jit.objects_materialized=1)
java_counters("^programs/JitValueGuesses/tiered" jit.specialized_values=4 jit.traps=2)
java_counters("^programs/JitDataBranches/avx" jit.flattened_branches=4 jit.scans_with_lookahead=3 jit.progressing_loops=4)
java_counters("^programs/InvokeGeneratedSites/(default|collect_always|verified)" sites.generated=70)
java_counters("^programs/SnapshotObjects/(default|interpreted)$" snapshot.groups=7)
java_counters("^programs/SymbolChurn/" classes.unloaded=2000 symbols.freed=8000)
java_counters("^programs/LoaderChurn/" gc.full=1)
java_counters("^programs/MemLongArrays/" pieces.pauses=60)
java_counters("^programs/MemLongCompression/" pieces.pauses=60)
java_counters("/interpreted" jit.compiles=0..0)

java_mode(default "^(programs|kernels)/")
java_mode(interpreted "^programs/" -Xint)
java_mode(batch "^programs/" -Xbatch)
java_mode(collect_always "^programs/(Lang|BadLinkage|BadJsrRet|InvokeGenerated)" -Xint -XX:+ScavengeALot)
java_mode(verified "^programs/InvokeGenerated" -XX:+BytecodeVerificationLocal)
java_mode(verified_heap "^programs/Snapshot" -XX:+ScavengeALot -XX:ScavengeALotInterval=200 -XX:+VerifyAfterGC)
java_mode(compiled_and_verified "^programs/MemIdleThreads" -Xbatch -XX:TieredStopAtLevel=1 -XX:+VerifyAfterGC)
java_mode(between_pieces "^programs/MemLong(Arrays|Compression)" -XX:+ScavengeALot -XX:+VerifyAfterGC)
java_mode(by_library "^programs/InvokeGenerated" -XX:-GenerateCallSites)
java_mode(small_heap "^kernels/" -Xmn2m -XX:+VerifyAfterGC)

set(tier1 -Xbatch -XX:TieredStopAtLevel=1)
set(llvm -Xbatch -XX:-TieredCompilation)
foreach(tier tier1 llvm)
    java_mode(${tier} "${compiled}" ${${tier}})
    java_mode(${tier}_scavenge "${compiled}" ${${tier}} -XX:+ScavengeALot -XX:ScavengeALotInterval=10)
    java_mode(${tier}_deoptimize "${compiled}" ${${tier}} -XX:+DeoptimizeALot)
endforeach()
java_mode(tiered "^programs/(${hot})" -Xbatch -XX:PollsPerSample=1009)
java_mode(observed "^programs/(Jit(DeoptState|InvalidatedFrames|LoopExceptions|Unloaded)|LoaderChurn|SymbolChurn)" -Xbatch
          -XX:PollsPerSample=1009 -XX:EventLog=/dev/null -XX:+EventLogListings)
java_mode(llvm_promote "^programs/JitAllocations" ${llvm} -XX:+ScavengeALot -XX:ScavengeALotInterval=29 -XX:-UseTLAB
          -XX:MaxTenuringThreshold=0)
java_mode(leaves_avx2 "^programs/Jit(LibraryLeaves|LongMessages)" ${tier1} -XX:UseAVX=2)
foreach(level 0 2 3)
    java_mode(avx${level} "^programs/JitDataBranches" ${llvm} -XX:CompileThreshold=200 -XX:UseAVX=${level} -XX:+VerifyIR
              -XX:CompileCommand=compileonly,JitDataBranches::* -XX:CompileCommand=exclude,JitDataBranches::run)
    java_mode(tiles_avx${level} "^programs/JitRowSweeps" ${llvm} -XX:CompileThreshold=200 -XX:UseAVX=${level} -XX:+VerifyIR
              -XX:CompileCommand=compileonly,JitRowSweeps::sweep* -XX:CompileCommand=inline,java.lang.Math::*)
    java_mode(lanes_avx${level} "^programs/JitVectorLoops" ${llvm} -XX:CompileThreshold=200 -XX:ForceVectorLanes=8
              -XX:UseAVX=${level} -XX:CompileCommand=compileonly,JitVectorLoops::* -XX:CompileCommand=inline,java.lang.Math::*
              -XX:CompileCommand=exclude,JitVectorLoops::run)
endforeach()
