import java.util.Arrays;

/** What the loop nests share: a second array of each floating type, and tables with a row for each trip. */
abstract class Nest extends Program {
    private static final int TABLE_ROWS = 40;

    float[] otherFloats;
    double[] otherDoubles;
    int[][] intRows;
    double[][] doubleRows;
    /** Tables whose rows are all distinct while inputs are tame. */
    int[][] counts;
    double[][] sums;
    byte[] flat;

    /** Room for a few groups of lanes, and a part of one. */
    @Override
    int arrayLength(boolean isLong) {
        return isLong ? 160 : 64;
    }

    @Override
    Object receiver(int kind) {
        return null;
    }

    @Override
    void resetHeap() {
        super.resetHeap();
        otherFloats = new float[length];
        otherDoubles = new double[length];
        intRows = new int[length][];
        doubleRows = new double[length][];
        counts = new int[TABLE_ROWS][length];
        sums = new double[TABLE_ROWS][length];
        flat = new byte[TABLE_ROWS * length];
        for (int i = 0; i < flat.length; i++) {
            sums[i / length][i % length] = counts[i / length][i % length] = flat[i] = (byte) (i * 37);
        }
        for (int i = 0; i < length; i++) otherDoubles[i] = otherFloats[i] = otherInts[i] / 50f;
        fillRows();
    }

    private void fillRows() {
        for (int i = 0; i < length; i++) {
            intRows[i] = grid[i & 7];
            doubleRows[i] = i % 3 == 0 ? doubles : otherDoubles;
        }
    }

    @Override
    void disturb(Disturbance disturbance) {
        super.disturb(disturbance);
        if (disturbance == Disturbance.ALIASES) {
            otherFloats = floats;
            otherDoubles = doubles;
            counts[m] = flag ? counts[m + small] : grid[n & 7];
            sums[m] = flag ? sums[m + small] : doubles;
        }
        if (disturbance == Disturbance.SHORT_ARRAYS && flag) otherDoubles = Arrays.copyOf(doubles, length - 9);
        if (disturbance == Disturbance.SHORT_ARRAYS) counts[m] = Arrays.copyOf(counts[m], length / 2);
        if (disturbance == Disturbance.NULLS) sums[m] = null;
        fillRows();
    }

    @Override
    long digestHeap() {
        long tables = mix(Arrays.deepHashCode(counts), 31L * Arrays.deepHashCode(sums) + Arrays.hashCode(flat));
        return mix(mix(super.digestHeap(), tables), 31L * Arrays.hashCode(otherFloats) + Arrays.hashCode(otherDoubles));
    }
}
