// flags: -XX:CompileCommand=quiet -XX:CompileCommand=exclude,MemMixedRecursion::interpreted
/** A recursion that crosses between tiers at every call goes as deep as an interpreted one must. */
public class MemMixedRecursion {
    static long compiled(int depth, double weight) { return depth == 0 ? 0 : interpreted(depth - 1, weight) + 1; }

    static long interpreted(int depth, double weight) { return compiled(depth - 1, weight) + (long) weight; }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 5000; i++) compiled(20, 2);
        Thread thread = new Thread(() -> System.out.println(compiled(9000, 2)));
        thread.start();
        thread.join();
    }
}
