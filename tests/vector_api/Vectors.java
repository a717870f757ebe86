import java.util.Arrays;
import java.util.Random;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/** Checks the Vector API against scalar code, for the preferred species and for fixed ones. */
public class Vectors {
    static final Random RANDOM = new Random(1);
    static final int LENGTH = 1003;

    public static void main(String[] args) {
        boolean integers = true, floats = true, doubles = true, bytes = true;
        for (int round = 0; round < 10; round++) {
            integers &= integers(IntVector.SPECIES_PREFERRED) & integers(IntVector.SPECIES_512);
            floats &= floats(FloatVector.SPECIES_PREFERRED) & floats(FloatVector.SPECIES_256);
            doubles &= doubles(DoubleVector.SPECIES_PREFERRED) & doubles(DoubleVector.SPECIES_MAX);
            bytes &= bytes(ByteVector.SPECIES_PREFERRED) & bytes(ByteVector.SPECIES_128);
        }
        System.out.println("integers " + integers + ", floats " + floats + ", doubles " + doubles + ", bytes " + bytes);

        IntVector counting = IntVector.zero(IntVector.SPECIES_256).addIndex(3);
        System.out.println(counting.rearrange(VectorShuffle.fromOp(IntVector.SPECIES_256, lane -> 7 - lane)));
        System.out.println(counting.slice(3, counting.neg()));
        System.out.println(counting.convert(VectorOperators.I2L, 1) + " " + counting.convert(VectorOperators.I2F, 0));
        System.out.println(LongVector.broadcast(LongVector.SPECIES_128, 0x0102030405060708L).reinterpretAsBytes());
        System.out.println(IntVector.fromArray(IntVector.SPECIES_128, counting.toArray(), 1, new int[] {6, 0, 2, 2}, 0));
    }

    static boolean integers(VectorSpecies<Integer> species) {
        int[] numbers = RANDOM.ints(LENGTH).toArray();
        int sum = 0;
        for (int i = 0; i < LENGTH; i += species.length()) {
            VectorMask<Integer> inside = species.indexInRange(i, LENGTH);
            IntVector vector = IntVector.fromArray(species, numbers, i, inside);
            sum += vector.lanewise(VectorOperators.ROL, 5).mul(vector).reduceLanes(VectorOperators.ADD, vector.lt(0));
        }
        return sum == Arrays.stream(numbers).filter(n -> n < 0).map(n -> Integer.rotateLeft(n, 5) * n).sum();
    }

    static boolean floats(VectorSpecies<Float> species) {
        float[] numbers = new float[LENGTH], expected = new float[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            numbers[i] = RANDOM.nextFloat() - 0.5f;
            expected[i] = (float) Math.sqrt(Math.abs(Math.fma(numbers[i], 3, 0.25f)));
        }
        for (int i = 0; i < LENGTH; i += species.length()) {
            VectorMask<Float> inside = species.indexInRange(i, LENGTH);
            FloatVector.fromArray(species, numbers, i, inside).fma(3, 0.25f).abs().sqrt().intoArray(numbers, i, inside);
        }
        return Arrays.equals(numbers, expected);
    }

    static boolean doubles(VectorSpecies<Double> species) {
        double[] numbers = RANDOM.doubles(species.length()).toArray();
        DoubleVector results = DoubleVector.fromArray(species, numbers, 0).lanewise(VectorOperators.SIN).pow(1.5);
        for (int i = 0; i < numbers.length; i++)
            if (Math.abs(results.lane(i) - Math.pow(Math.sin(numbers[i]), 1.5)) > 1e-14) return false;
        return true;
    }

    static boolean bytes(VectorSpecies<Byte> species) {
        byte[] numbers = new byte[species.loopBound(LENGTH)];
        RANDOM.nextBytes(numbers);
        int count = 0;
        for (int i = 0; i < numbers.length; i += species.length())
            count += ByteVector.fromArray(species, numbers, i).compare(VectorOperators.GT, (byte) 17).trueCount();
        for (byte number : numbers) count -= number > 17 ? 1 : 0;
        return count == 0;
    }
}
