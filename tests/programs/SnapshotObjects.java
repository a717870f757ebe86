// flags: -Xshare:off
import java.io.File;
import java.lang.module.*;
import java.text.*;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.*;

/** Objects from the boot snapshot cannot be told from those that initializers make, even when threads race for them. */
public class SnapshotObjects {
    static String useEverything() {
        return String.format(Locale.US, "%,.2f %s ", 1234.5, Double.parseDouble("1.7976931348623157E308"))
                + Stream.of("b", "a", "b").distinct().sorted().collect(Collectors.joining("+"))
                + Character.isLetter('\u03bb');
    }

    static void race() throws InterruptedException {
        String[] results = new String[4];
        CyclicBarrier start = new CyclicBarrier(results.length);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < results.length; i++) {
            int index = i;
            threads.add(new Thread(() -> {
                try {
                    start.await();
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
                results[index] = useEverything();
            }));
            threads.get(i).start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(new TreeSet<>(Arrays.asList(results)));
    }

    static void modules() throws Exception {
        ModuleLayer layer = ModuleLayer.boot();
        Module base = Object.class.getModule(), sql = java.sql.Date.class.getModule();
        Module own = SnapshotObjects.class.getModule();
        ClassLoader system = ClassLoader.getSystemClassLoader(), platform = ClassLoader.getPlatformClassLoader();
        System.out.println((layer.findModule("java.base").get() == base) + " " + (sql.getLayer() == layer) + " "
                + (layer.parents().get(0) == ModuleLayer.empty()) + " "
                + (layer.configuration().parents().get(0) == Configuration.empty()) + " "
                + (base.getName() == "java.base") + " " + (base.getDescriptor().requires() == Set.<ModuleDescriptor.Requires>of()));
        System.out.println((sql.getClassLoader() == platform) + " " + (system.getParent() == platform) + " "
                + (own == system.getUnnamedModule()) + " " + system.isRegisteredAsParallelCapable() + " "
                + (layer.findLoader("jdk.compiler") == system));
        System.out.println(base.isExported("java.lang", own) + " " + base.isExported("jdk.internal.misc", own) + " "
                + base.isOpen("java.lang", own) + " " + sql.canRead(base) + " " + base.canRead(sql));
        System.out.println(sql.getDescriptor().requires().stream()
                .filter(requires -> requires.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE))
                .map(ModuleDescriptor.Requires::name).sorted().toList());
        System.out.println(ServiceLoader.load(java.util.spi.ToolProvider.class).stream()
                .anyMatch(provider -> provider.get().name().equals("jar")));
        try {
            System.out.println(Class.forName("jdk.internal.misc.VM").getMethod("isBooted").invoke(null));
        } catch (IllegalAccessException e) {
            System.out.println("not exported");
        }
        String classPath = new File(System.getProperty("java.class.path")).getCanonicalFile().toURI().toString();
        System.out.println(system.getResource("SnapshotObjects.class").toString().startsWith(classPath) + " "
                + system.getResource("Training.class"));
    }

    static void locales() {
        for (Locale locale : List.of(Locale.ROOT, Locale.US, Locale.UK, Locale.GERMANY, Locale.forLanguageTag("en-IN")))
            System.out.println(String.format(locale, "%,.2f", -1234567.891) + " "
                    + NumberFormat.getPercentInstance(locale).format(0.25).replaceAll("\\h", " ") + " "
                    + LocalDate.of(2020, 3, 1).format(DateTimeFormatter.ofPattern("MMMM", locale)));
        DecimalFormatSymbols.getInstance(Locale.US).setDecimalSeparator('!');
        System.out.println(DecimalFormatSymbols.getInstance(Locale.US).getDecimalSeparator());
    }

    public static void main(String[] args) throws Exception {
        race();
        System.gc();
        modules();
        locales();
        System.out.println(Collectors.toSet().characteristics().contains(Collector.Characteristics.valueOf("UNORDERED"))
                + " " + useEverything());
    }
}
