import java.lang.reflect.Method;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;

/**
 * Runs a workload for a while, and counts its rounds. A turn's loader defines its own copy of this class, since only
 * that loader's classes may withdraw its JDBC drivers, which would keep it alive.
 */
public final class Turn implements Callable<Integer> {
    private final String name;
    private final long checksum;
    private final long nanos;

    public Turn(String name, long checksum, long nanos) {
        this.name = name;
        this.checksum = checksum;
        this.nanos = nanos;
    }

    @Override
    public Integer call() throws ReflectiveOperationException, SQLException {
        long start = System.nanoTime();
        // A driver registers itself as it is loaded.
        ServiceLoader.load(Driver.class).forEach(driver -> {});
        Object workload = Class.forName(name).getConstructor(int.class, long.class).newInstance(1, 1);
        Method run = workload.getClass().getMethod("run");
        int rounds = 0;
        do {
            long result = (Long) run.invoke(workload);
            rounds++;
            if (result != checksum) {
                throw new AssertionError(String.format("round %d of %s gave %x, not %x", rounds, name, result, checksum));
            }
        } while (System.nanoTime() - start < nanos);
        for (Driver driver : DriverManager.drivers().toList()) DriverManager.deregisterDriver(driver);
        return rounds;
    }
}
