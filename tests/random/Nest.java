import java.util.Arrays;

/** What the loop nests share: a second array of each floating type, and tables with a row for each trip. */
abstract class Nest extends Program {
    float[] otherFloats;
    double[] otherDoubles;
    int[][] intRows;
    double[][] doubleRows;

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
        }
        if (disturbance == Disturbance.SHORT_ARRAYS && flag) otherDoubles = Arrays.copyOf(doubles, length - 9);
        fillRows();
    }

    @Override
    long digestHeap() {
        return mix(super.digestHeap(), 31L * Arrays.hashCode(otherFloats) + Arrays.hashCode(otherDoubles));
    }
}
