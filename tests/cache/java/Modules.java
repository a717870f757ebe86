import java.util.Locale;
import java.util.stream.Stream;

/** Prints what the saved module graph and locale data decide. */
public class Modules {
    public static void main(String[] arguments) {
        Module base = Object.class.getModule();
        System.out.println(ModuleLayer.boot().modules().size() + " modules");
        System.out.println("open " + base.isOpen("java.lang", Modules.class.getModule()));
        System.out.println("assertions " + Stream.class.desiredAssertionStatus());
        System.out.println(String.format(Locale.GERMANY, "%,.2f in German", 1234.5));
        ModuleLayer.boot().findModule("jdk.localedata").ifPresent(module -> {
            // The saved locale data holds an instance of this class.
            Class<?> saved = Class.forName(module, "sun.util.resources.cldr.provider.CLDRLocaleDataMetaInfo");
            System.out.println(saved.getClassLoader().getName() + " loader, " + saved.getPackage() + ", "
                    + saved.getProtectionDomain().getCodeSource().getLocation());
        });
    }
}
