/** Calls two small methods often enough to have them compiled. */
public class Hot {
    static int term(int i) {
        return i * 2 + 1;
    }

    static int sum(int a) {
        return term(a & 1) + term(21 - (a & 1)) + 1;
    }

    static int run() {
        int total = 0;
        for (int i = 0; i < 50_000; i++) total += sum(i);
        return total;
    }

    public static void main(String[] args) {
        System.out.println("total ".concat(Integer.toString(run())));
    }
}
