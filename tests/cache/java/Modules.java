import java.util.Locale;
import java.util.stream.Stream;

/** Prints what the saved module graph and locale data decide. */
public class Modules {
    public static void main(String[] arguments) throws InterruptedException {
        // This lets the forerunner get ahead, however busy the machine is.
        if (arguments.length > 0) Thread.sleep(300);
        Module base = Object.class.getModule();
        System.out.println(ModuleLayer.boot().modules().size() + " modules");
        System.out.println("open " + base.isOpen("java.lang", Modules.class.getModule()));
        System.out.println("assertions " + Stream.class.desiredAssertionStatus());
        System.out.println(String.format(Locale.GERMANY, "%,.2f in German", 1234.5));
    }
}
