import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.*;
import java.util.*;
import java.util.function.LongUnaryOperator;

/** Makes many copies of one class hot, and watches the code cache. */
public class CodeCache {
    public static class Worker implements LongUnaryOperator {
        public long applyAsLong(long seed) {
            return new StringBuilder().append(seed).append('/').append(seed * seed).toString().hashCode();
        }
    }

    static final MemoryPoolMXBean POOL = Generations.pool("CodeCache");
    static final List<LongUnaryOperator> workers = new ArrayList<>();
    static final Set<Long> results = new HashSet<>();

    static void addWorker() throws Exception {
        try (InputStream bytes = CodeCache.class.getResourceAsStream("CodeCache$Worker.class")) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes.readAllBytes(), true).lookupClass();
            workers.add((LongUnaryOperator) copy.getConstructor().newInstance());
        }
        run(workers.get(workers.size() - 1));
    }

    static void run(LongUnaryOperator worker) {
        long result = 0;
        for (int i = 0; i < 1000; i++) result = result * 31 + worker.applyAsLong(i);
        results.add(result);
    }

    static long used() {
        return POOL.getUsage().getUsed();
    }

    static void fill() throws Exception {
        addWorker();
        long limit = POOL.getUsage().getMax(), each = used();
        for (long wanted = each; wanted < limit + 2 * each; wanted += each) addWorker();
        workers.forEach(CodeCache::run);
        System.out.println("limit " + limit + ", nearly reached " + (POOL.getPeakUsage().getCommitted() > limit - 2 * each));
    }

    static void unload() throws Exception {
        for (int i = 0; i < 3; i++) addWorker();
        System.out.println("compile time " + (ManagementFactory.getCompilationMXBean().getTotalCompilationTime() > 0));
        long before = used();
        System.gc();
        System.out.println("code of live classes stays " + (before > 0 && used() == before));
        workers.clear();
        System.gc();
        System.out.println("code left " + used());
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("fill")) fill();
        else unload();
        System.out.println("results agree " + (results.size() == 1));
    }
}
