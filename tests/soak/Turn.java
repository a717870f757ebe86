import java.lang.reflect.Method;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;

/**
 * Runs some rounds of a workload. A turn's loader defines its own copy of this class, since only that loader's classes
 * may withdraw its JDBC drivers, which would keep it alive.
 */
public final class Turn implements Callable<Void> {
    private final String name;
    private final long checksum;
    private final int rounds;

    public Turn(String name, long checksum, int rounds) {
        this.name = name;
        this.checksum = checksum;
        this.rounds = rounds;
    }

    @Override
    public Void call() throws ReflectiveOperationException, SQLException {
        // A driver registers itself as it is loaded.
        ServiceLoader.load(Driver.class).forEach(driver -> {});
        Object workload = Class.forName(name).getConstructor(int.class, long.class).newInstance(1, 1);
        Method run = workload.getClass().getMethod("run");
        for (int round = 1; round <= rounds; round++) {
            long result = (Long) run.invoke(workload);
            if (result != checksum) {
                throw new AssertionError(String.format("round %d of %s gave %x, not %x", round, name, result, checksum));
            }
        }
        for (Driver driver : DriverManager.drivers().toList()) DriverManager.deregisterDriver(driver);
        return null;
    }
}
