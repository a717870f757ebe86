// The table of HotSpot's options that kiln accepts without effect, warns of, or refuses. docs/options.md repeats it.
#include "src/options/hotspot_flags.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

static const HotSpotFlags groups[] = {
    {TREAT_AS_TUNING, "Choice of collector",
     "UseSerialGC UseParallelGC UseParallelOldGC UseG1GC UseZGC UseShenandoahGC UseEpsilonGC AggressiveHeap "
     "AlwaysActAsServerClassMachine NeverActAsServerClassMachine"},
    {TREAT_AS_TUNING, "Collectors",
     "G1HeapRegionSize G1ReservePercent G1NewSizePercent G1MaxNewSizePercent G1* Shenandoah* ZGenerational "
     "ZAllocationSpikeTolerance ZCollectionInterval ZFragmentationLimit ZProactive ZUncommit ZUncommitDelay "
     "MaxGCPauseMillis GCPauseIntervalMillis GCTimeRatio GCTimeLimit GCHeapFreeLimit UseGCOverheadLimit "
     "ConcGCThreads UseDynamicNumberOfGCThreads ParallelRefProcEnabled ExplicitGCInvokesConcurrent "
     "InitiatingHeapOccupancyPercent UseAdaptive* AdaptiveSize* UseStringDeduplication StringDeduplication* "
     "ScavengeBeforeFullGC AlwaysTenure NeverTenure InitialTenuringThreshold InitialSurvivorRatio MinSurvivorRatio "
     "TargetSurvivorRatio PretenureSizeThreshold GCLockerRetryAllocationCount ClassUnloading "
     "ClassUnloadingWithConcurrentMark UseCondCardMark MarkStackSize MarkStackSizeMax VerifyBeforeExit "
     "VerifyStringTableAtExit ZCollectionInterval* ZYoungCompactionLimit MaxGCMinorPauseMillis GCCardSizeInBytes "
     "GCDrainStackTargetSize GCLocker* MarkSweep* ParGC* ParallelOld* ParallelRefProc* ParallelGCBufferWastePct "
     "HeapSizePerGCThread UseMaximumCompactionOnSystemGC UsePSAdaptiveSurvivorSizePolicy *MaximumCompaction* "
     "*GenerationSize* *PLAB* "
     "AdaptiveTimeWeight BaseFootPrintEstimate PausePadding PromotedPadding SurvivorPadding ThresholdTolerance "
     "PSChunkLargeArrays ProcessDistributionStride QueuedAllocationWarningCount ZMarkStackSpaceLimit"},
    {TREAT_AS_TUNING, "Memory",
     "MinHeapSize SoftMaxHeapSize OldSize MinHeapFreeRatio MaxHeapFreeRatio ShrinkHeapInSteps MinHeapDeltaBytes "
     "MinMetaspaceFreeRatio MaxMetaspaceFreeRatio TLABSize MinTLABSize ResizeTLAB ResizePLAB UseCompressedOops "
     "UseCompressedClassPointers UseCompactObjectHeaders CompressedClassSpaceSize ObjectAlignmentInBytes "
     "HeapBaseMinAddress UseTransparentHugePages UseLargePages LargePageSizeInBytes UseNUMA UseNUMAInterleaving "
     "AllocatePrefetch* AlwaysPreTouchStacks StringTableSize SymbolTableSize TrimNativeHeapInterval TLAB* ZeroTLAB "
     "NUMA* Prefetch* PreTouchParallelChunkSize UseHugeTLBFS UseSHM *MetaspaceExpansion MetaspaceReclaimPolicy "
     "ErgoHeapSizeLimit "
     "AllocateInstancePrefetchLines HeapSearchSteps LargePageHeapSizeThreshold NewSizeThreadIncrease "
     "UseLargePagesIndividualAllocation UseEmptySlotsInSupers"},
    {TREAT_AS_TUNING, "Sharing",
     "SharedArchiveFile SharedClassListFile SharedBaseAddress AutoCreateSharedArchive UseSharedSpaces "
     "RequireSharedSpaces VerifySharedSpaces AOTCache AOTClassLinking ExtraSharedClassListFile "
     "SharedArchiveConfigFile SharedSymbolTableBucketSize"},
    {TREAT_AS_TUNING, "Compilers",
     "CICompilerCount CICompilerCountPerCPU UseDynamicNumberOfCompilerThreads CompilationMode "
     "CompileThresholdScaling Tier0* Tier2CompileThreshold Tier2BackEdgeThreshold Tier3InvocationThreshold "
     "Tier4InvocationThreshold Tier3* Tier4* OnStackReplacePercentage DontCompileHugeMethods MaxInlineSize "
     "MaxInlineLevel MaxRecursiveInlineLevel MaxTrivialSize FreqInlineSize InlineSmallCode MaxNodeLimit "
     "NodeLimitFudgeFactor TypeProfile* PerMethod* PerBytecode* DoEscapeAnalysis Eliminate* UseSuperWord "
     "MaxVectorSize UseSSE UseFMA UseAES* UseSHA* UseCRC32* LoopUnrollLimit LoopMaxUnroll LoopStripMiningIter "
     "UseLoopPredicate UseCountedLoopSafepoints OptimizeStringConcat OptimizeFill UseVtableBasedCHA "
     "TrustFinalNonStaticFields OmitStackTraceInFastThrow DebugNonSafepoints PreserveFramePointer "
     "InitialCodeCacheSize CodeCacheExpansionSize SegmentedCodeCache UseCodeCacheFlushing NonNMethodCodeHeapSize "
     "ProfiledCodeHeapSize NonProfiledCodeHeapSize EnableJVMCI UseJVMCICompiler C1* Opto* Loop* UseLoop* "
     "PartialPeel* SuperWord* AlignVector BlockLayout* Profile* Reduce*Zeroing ReduceInitialCardMarks "
     "RangeCheckElimination SplitIfBlocks ConditionalMoveLimit IncrementalInline ClipInlining MinInliningThreshold "
     "LiveNodeCountInliningCutoff InlineSynchronizedMethods MaxBCEA* EscapeAnalysisTimeout *JumpTable* "
     "*BimorphicInlining UseOnlyInlinedBimorphic UseInlineCaches UseType* UseCounterDecay UseCodeAging "
     "UseProfiledLoopPredicate UseCMoveUnconditionally UseVectorCmov Use*Intrinsic Use*Intrinsics Use*Instruction "
     "Use*Instructions UseCLMUL UseXMM* UseXmm* UseUnalignedLoadStores UseFastStosb UseFPUForSpilling "
     "UseFastJNIAccessors Rewrite* Tier2*NotifyFreqLog TieredCompileTaskTimeout TieredRateUpdate* "
     "IncreaseFirstTierCompileThresholdAt MethodFlushing NmethodSweepActivity StartAggressiveSweepingAt "
     "SweeperThreshold "
     "EnableJVMCIProduct UseJVMCINativeLibrary JVMCI* AllowVectorizeOnDemand AlwaysCompileLoopMethods "
     "ArrayCopyLoadStoreMaxElem DoReserveCopyInSuperWord EstimateArgEscape InteriorEntryAlignment "
     "InterpreterProfilePercentage MaxLabelRootDepth MaxLoopPad MultiArrayExpandLimit NumberOfLoopInstrToAlign "
     "OptimizePtrCompare PreferInterpreterNativeStubs ReassociateInvariants TrackedInitializationLimit TrapBased* "
     "UseAddressNop UseDivMod UseNewLongLShift UseStoreImmI16 UseSubwordForMaxVector ValueMap* ValueSearchLimit"},
    {TREAT_AS_TUNING, "Threads",
     "UseBiasedLocking BiasedLocking* UseHeavyMonitors LockingMode UseThreadPriorities ThreadPriorityPolicy "
     "VMThreadStackSize CompilerThreadStackSize StackShadowPages GuaranteedSafepointInterval AdjustStackSizeForTLS "
     "DisablePrimordialThreadGuardPages JavaPriority* *ThreadPriority StackRedPages StackYellowPages "
     "RestrictReservedStack UseRTM* UseSystemMemoryBarrier UseNotificationThread UseContainerCpuShares "
     "PreferContainerQuotaForCPUCount "
     "UseObjectMonitorTable DontYieldALot RTMRetryCount ForceTimeHighResolution UseLinuxPosixThreadCPUClocks "
     "UserThreadWaitAttemptsAtExit LoadExecStackDllInVMThread"},
    {TREAT_AS_TUNING, "Monitoring",
     "UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UsePerfData PerfDisableSharedMem "
     "PerfAllowAtExitRegistration DisableAttachMechanism EnableDynamicAgentLoading CreateCoredumpOnCrash "
     "PrintWarnings PerfDataMemorySize PerfDataSamplingInterval CheckJNICalls ExtensiveErrorReports "
     "ReplayDataFile DumpReplayDataOnError ErrorLogTimeout UseOSErrorReporting AsyncLogBufferSize "
     "PerfBypassFileSystemCheck PerfMaxStringConstLength MaxJNILocalCapacity AllowRedefinitionToAddDeleteMethods "
     "EagerXrunInit"},

    {TREAT_WITH_WARNING, "kiln does not support heap dumps yet", "HeapDumpOnOutOfMemoryError HeapDumpPath *HeapDump*"},
    {TREAT_WITH_WARNING, "kiln does not support Java Flight Recorder yet", "FlightRecorder FlightRecorderOptions"},
    {TREAT_WITH_WARNING, "kiln does not support jcmd yet", "StartAttachListener NativeMemoryTracking"},
    {TREAT_WITH_WARNING, "kiln prints its crash report to standard error, and does nothing else",
     "ErrorFile ErrorFileToStdout ErrorFileToStderr OnError ShowMessageBoxOnError SuppressFatalErrorMessage"},
    {TREAT_WITH_WARNING, "kiln has no such log",
     "LogCompilation LogVMOutput LogFile PrintNMTStatistics PrintCodeCache PrintStringTableStatistics PrintVMOptions "
     "PrintConcurrentLocks PrintHeapAtSIGBREAK PrintTieredEvents PrintFlagsInitial PrintFlagsRanges CITime "
     "SafepointTimeout SafepointTimeoutDelay PrintCodeCacheOnCompilation PrintExtendedThreadInfo PerfDataSave* DTrace* "
     "LogClassLoadingCauseFor TraceJVMTI DiagnoseSyncOnValueBasedClasses"},
    {TREAT_WITH_WARNING, "kiln keeps a cache of its own, and writes no archive",
     "ArchiveClassesAtExit DumpLoadedClassList AOTMode AOTConfiguration AOTCacheOutput RecordDynamicDumpInfo"},
    {TREAT_WITH_WARNING, "kiln has -XX:CompileCommand in its place", "CompilerDirectivesFile"},
    {TREAT_WITH_WARNING, "kiln always records stack traces", "StackTraceInThrowable"},
    {TREAT_WITH_WARNING, "kiln has no such setting",
     "MaxFDLimit AllowUserSignalHandlers UseSignalChaining AllowParallelDefineClass AllocateHeapAt AlwaysRestoreFPU "
     "RestoreMXCSROnJNICalls "
     "IgnoreEmptyClassPaths JavaMonitorsInStackTrace ManagementServer PreserveAllAnnotations RegisterFinalizersAtInit "
     "RelaxAccessControlCheck SelfDestructTimer"},

    {TREAT_AS_ERROR, "kiln does not support Java Flight Recorder yet", "StartFlightRecording"},
};

#define EACH_NAME(name, length, group)                                           \
    for (const char *name = (group)->names; ((length) = strcspn(name, " ")) > 0; \
         name += (length) + (name[length] == ' '))

const HotSpotFlags *hotspot_flags_find(const char *name, size_t length) {
    SCOPED_TEXT(word);
    text_append_bytes(&word, name, length);
    for (const HotSpotFlags *group = groups; group < groups + COUNT_OF(groups); group++) {
        size_t size;
        EACH_NAME(known, size, group) {
            SCOPED_TEXT(pattern);
            text_append_bytes(&pattern, known, size);
            if (fnmatch(text_string(&pattern), text_string(&word), 0) == 0) return group;
        }
    }
    return NULL;
}

void hotspot_flags_suggest(Spelling *spelling) {
    for (const HotSpotFlags *group = groups; group < groups + COUNT_OF(groups); group++) {
        size_t size;
        EACH_NAME(known, size, group) {
            if (!memchr(known, '*', size)) spelling_consider(spelling, known, size);
        }
    }
}

void hotspot_flags_print(void) {
    log_printf("[HotSpot's options that are accepted and have no effect]\n");
    for (const HotSpotFlags *group = groups; group < groups + COUNT_OF(groups); group++)
        if (group->treatment == TREAT_AS_TUNING) log_printf("%s: %s\n", group->subject, group->names);
}
