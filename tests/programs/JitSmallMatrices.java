import java.util.Arrays;

/** Arrays of several dimensions whose outer lengths are small constants. */
public class JitSmallMatrices {
    static Object kept;

    static int local(int value) {
        int[][] matrix = new int[2][2];
        matrix[0][1] = value;
        matrix[1][0] = 3;
        if (value == 19_000) kept = matrix;
        return matrix[0][1] * matrix[1][0] + matrix[1][1] + (matrix[0] == matrix[1] ? 1000 : 0);
    }

    static int shapes(int length) {
        Object[] made = {new long[3][length], new String[2][2][length], new byte[2][length][], new int[0][length]};
        kept = made;
        return Arrays.deepHashCode(made) + made[1].getClass().getName().length();
    }

    static int alwaysNegative() {
        return new double[2][-1].length;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            try {
                sum = sum * 31 + shapes(i > 15_000 && i % 50 == 0 ? -i : i % 4) + local(i);
                if (i % 20 == 1) sum += alwaysNegative();
            } catch (NegativeArraySizeException e) {
                sum += i % 20 == 1 ? 1 : 2;
            }
            if (i == 19_000 || i == 19_001) System.out.println(Arrays.deepToString((Object[]) kept));
        }
        System.out.println(sum + " " + local(19_000) + " " + Arrays.deepToString((Object[]) kept));
    }
}
