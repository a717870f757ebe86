import java.io.IOException;
import java.io.InputStream;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;

/**
 * Does one thing over and over, with new loaders and names each time, and fails if the C heap keeps growing.
 *
 * <p>Usage: {@code Leaks modules|code COUNT}
 */
public final class Leaks {
    /** What tables that are swept in batches may hold at one time and not at another. */
    private static final long ALLOWED_BYTES = 160 * 1024;
    private static final int STEPS_PER_COLLECTION = 250;

    /** Each copy has other digits in its names. */
    public static final class Hot00000 implements IntUnaryOperator {
        @Override
        public int applyAsInt(int trips) {
            int sum = 0;
            for (int i = 0; i < trips; i++) sum = sum * 31 + i;
            return sum;
        }
    }

    private static final class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    private static void compileCopy(String digits) throws IOException, ReflectiveOperationException {
        String template;
        try (InputStream in = Leaks.class.getResourceAsStream("Leaks$Hot00000.class")) {
            template = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        Class<?> copy = new Definer().define(template.replace("00000", digits).getBytes(StandardCharsets.ISO_8859_1));
        ((IntUnaryOperator) copy.getConstructor().newInstance()).applyAsInt(20_000);
    }

    private static ModuleLayer.Controller defineModule(String name) {
        ModuleDescriptor descriptor = ModuleDescriptor.newModule(name).packages(Set.of(name + ".inner")).build();
        ModuleReference reference = new ModuleReference(descriptor, null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException("it has no classes");
            }
        };
        ModuleFinder finder = new ModuleFinder() {
            @Override
            public Optional<ModuleReference> find(String wanted) {
                return Optional.of(reference).filter(only -> wanted.equals(name));
            }

            @Override
            public Set<ModuleReference> findAll() {
                return Set.of(reference);
            }
        };
        ModuleLayer boot = ModuleLayer.boot();
        ClassLoader loader = new Definer();
        return ModuleLayer.defineModules(boot.configuration().resolve(finder, ModuleFinder.of(), Set.of(name)),
                List.of(boot), module -> loader);
    }

    private static final ModuleLayer.Controller LASTING = defineModule("lasting");

    /** A module that stays reads the new one, and exports to it. */
    private static void befriendModule(String digits) {
        Module lasting = LASTING.layer().findModule("lasting").orElseThrow();
        Module passing = defineModule("passing" + digits).layer().modules().iterator().next();
        LASTING.addReads(lasting, passing).addExports(lasting, "lasting.inner", passing);
    }

    private static long bytesAfter(String action, int first, int count) throws Exception {
        for (int i = first; i < first + count; i++) {
            String digits = String.valueOf(10_000 + i);
            switch (action) {
                case "modules" -> befriendModule(digits);
                case "code" -> compileCopy(digits);
                default -> throw new IllegalArgumentException(action);
            }
            if (i % STEPS_PER_COLLECTION == 0) System.gc();
        }
        Footprint.settle();
        return Footprint.cHeapBytes();
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]), warmUp = 4 * STEPS_PER_COLLECTION;
        long before = bytesAfter(args[0], 0, warmUp), growth = bytesAfter(args[0], warmUp, count) - before;
        System.out.println("The C heap has grown by " + growth + " bytes.");
        System.exit(growth <= ALLOWED_BYTES ? 0 : 1);
    }
}
