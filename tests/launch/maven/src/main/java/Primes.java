import java.util.stream.IntStream;

/** Something for Maven to build and test. */
public class Primes {
    static boolean isPrime(int n) {
        for (int divisor = 2; divisor * divisor <= n; divisor++) {
            if (n % divisor == 0) return false;
        }
        return n > 1;
    }

    static long countBelow(int limit) {
        return IntStream.range(0, limit).filter(Primes::isPrime).count();
    }

    public static void main(String[] args) {
        System.out.println(countBelow(100));
    }
}
