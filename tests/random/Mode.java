import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A way to run programs, named as in "tier1" or "llvm+scavenge". */
record Mode(Tiers tiers, Stress stress) {
    static final Mode INTERPRETER = new Mode(Tiers.INTERPRETER, Stress.PLAIN);
    /** After this many batches, the rotation has used each stress with each set-up of tiers. */
    static final int ROTATION = 3 * Stress.values().length;

    /** Loop trips count towards CompileThreshold. A lower one would leave most profiles too young to prune paths. */
    private static final String COMPILING = """
            -Xbatch -XX:CompileThreshold=120 -XX:BackEdgeThreshold=700 -XX:ToleratedTraps=1 -XX:+VerifyIR
            -XX:+DisplayVMOutputToStderr -XX:+PrintCompilation -XX:+PrintCounters
            -XX:CompileCommand=compileonly,Random*::* -XX:CompileCommand=exclude,Random*::receiver
            -XX:CompileCommand=dontinline,*::far*
            """;

    enum Tiers {
        INTERPRETER("-Xint"),
        /** The interpreter of the VM that runs the tester, as a check on kiln's. */
        HOTSPOT("-Xint"),
        TIER1(COMPILING + "-XX:TieredStopAtLevel=1"),
        LLVM(COMPILING + "-XX:-TieredCompilation"),
        /** A Tier2Threshold of 0 would end each survey before it had counted enough to be used. */
        TIERED(COMPILING + "-XX:CompileThreshold=90 -XX:PollsPerSample=40 -XX:Tier2Threshold=2");

        final String options;

        Tiers(String options) {
            this.options = options;
        }
    }

    enum Stress {
        PLAIN(""),
        SCAVENGE("-XX:+ScavengeALot -XX:ScavengeALotInterval=31 -XX:-UseTLAB -XX:ToleratedTraps=15"),
        DEOPTIMIZE("-XX:+DeoptimizeALot -XX:-UseTLAB"),
        LOOPS("-XX:BackEdgeThreshold=40"),
        PROMOTE("-XX:+ScavengeALot -XX:ScavengeALotInterval=61 -XX:-UseTLAB -XX:MaxTenuringThreshold=1"),
        UNPROFILED("-Xcomp"),
        CALLS("-XX:-Inline -XX:+ScavengeALot -XX:ScavengeALotInterval=100"),
        SSE("-XX:UseAVX=0 -XX:-ImplicitNullChecks"),
        COLLECT("-Xmn1m -XX:+VerifyAfterGC -XX:ToleratedTraps=0"),
        /** The programs run twice, and the second run starts from the code and profiles that the first has saved. */
        CACHED("-XX:+ForceProgramCache -XX:+ScavengeALot -XX:ScavengeALotInterval=400"),
        // The rest change nothing in tier 1.
        LANES4("-XX:ForceVectorLanes=4"),
        LANES16("-XX:ForceVectorLanes=16"),
        AVX2("-XX:UseAVX=2 -XX:ForceVectorLanes=8");

        final String options;

        Stress(String options) {
            this.options = options;
        }
    }

    /** Throws IllegalArgumentException for an unknown name. */
    static Mode named(String name) {
        String[] parts = name.toUpperCase(Locale.ROOT).split("\\+", 2);
        return new Mode(Tiers.valueOf(parts[0]), parts.length > 1 ? Stress.valueOf(parts[1]) : Stress.PLAIN);
    }

    List<String> options() {
        return List.of((tiers.options + " " + stress.options).strip().split("\\s+"));
    }

    /** Whether the mode's tiers compiled enough of the programs for their agreement to mean something. */
    boolean isShownBy(long programs, long inTier1, long inLlvm) {
        long least = programs * 9 / 10;
        return switch (tiers) {
            case INTERPRETER, HOTSPOT -> true;
            case TIER1 -> inTier1 >= least && inLlvm == 0;
            case LLVM -> inLlvm >= least && inTier1 == 0;
            // Saved code from LLVM spares a program tier 1.
            case TIERED -> inTier1 + (stress == Stress.CACHED ? inLlvm : 0) >= least && inLlvm >= least / 4;
        };
    }

    @Override
    public String toString() {
        return (stress == Stress.PLAIN ? tiers.name() : tiers + "+" + stress).toLowerCase(Locale.ROOT);
    }

    /** Each batch meets tier 1 and LLVM, and one in three meets both in turn. */
    static List<Mode> rotation(int batch) {
        Stress stress = Stress.values()[batch % Stress.values().length];
        List<Mode> modes = new ArrayList<>(List.of(new Mode(Tiers.TIER1, Stress.PLAIN)));
        if (stress != Stress.PLAIN && stress.compareTo(Stress.LANES4) < 0) modes.add(new Mode(Tiers.TIER1, stress));
        modes.add(new Mode(Tiers.LLVM, stress));
        if ((stress.ordinal() + batch / Stress.values().length) % 3 == 0)
            modes.add(new Mode(Tiers.TIERED, stress));
        return modes;
    }
}
