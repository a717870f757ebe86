// flags: -Xmn1m
/** A loop in which LLVM keeps a pointer into the middle of an object across an allocation, while the object moves. */
public class JitInnerPointers {
    static final class Cell {
        int first, second;
    }

    static Object garbage;

    // The two loads become one, from an address that is chosen before the loop.
    static long eitherField(Cell a, Cell b, boolean left, int trips) {
        long sum = 0;
        for (int i = 0; i < trips; i++) {
            garbage = new long[500];
            sum += left ? a.first : b.second;
            b.first += i;
            a.second -= i;
            a.first++;
            b.second += 3;
        }
        return sum;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 4000; i++) sum += eitherField(new Cell(), new Cell(), i % 3 == 0, 20);
        System.out.println(sum);
    }
}
