// flags: -XX:CompileThreshold=200 -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,JitRestlessCallSite::read
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** A call site whose target keeps changing gives the newest one, and stops costing a compile for each change. */
public class JitRestlessCallSite {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static int read() throws Throwable { return (int) INVOKER.invokeExact(); }

    public static void main(String[] args) throws Throwable {
        long sum = 0;
        for (int value = 1; value <= 90; value++) {
            SITE.setTarget(MethodHandles.constant(int.class, value));
            for (int i = 0; i < 5000; i++) sum += read();
        }
        System.out.println(sum);
    }
}
