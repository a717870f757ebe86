// flags: -XX:+IgnoreUnrecognizedVMOptions -XX:+VerifyIR
/** Loops whose header only tests a flag that is constant on some way in, which must not give them a second entry. */
public class JitFlagLoops {
    static int left, sum, total;

    static int constantOnEntry() {
        boolean prepares = true;
        while (true) {
            if (prepares) {
                sum += 3;
                if ((sum & 4) != 0) {
                    prepares = (total++ & 1) == 0;
                    continue;
                }
            }
            total += sum;
            if (--left <= 0) return total;
            prepares = (total & 2) == 0;
        }
    }

    static int constantOnReturn(int mode) {
        do {
            if (mode != 0) sum += 3;
            total += sum;
            mode = 0;
        } while (--left > 0);
        return total;
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int i = 0; i < 1_000_000; i++) {
            left = 5;
            checksum += constantOnEntry();
            left = 3;
            checksum += constantOnReturn(i & 1);
        }
        System.out.println(checksum);
    }
}
