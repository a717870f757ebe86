package kiln;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;

/**
 * Lets an experiment watch and steer kiln's compilers. Put {@code kiln-api.jar} on the class path; no option is needed.
 * On another JVM, every method but {@link #isAvailable} and {@link #method} throws
 * {@link UnsupportedOperationException}.
 */
public final class Jit {
    /** The interpreter's tier. */
    public static final int INTERPRETER = 0;
    /** The fast compiler's tier. */
    public static final int FAST = 1;
    /** LLVM's tier. */
    public static final int LLVM = 2;

    private static final boolean IS_AVAILABLE = probe();

    private Jit() {}

    /** Whether the program is running on kiln. */
    public static boolean isAvailable() {
        return IS_AVAILABLE;
    }

    /**
     * Finds the one method of this name that a class declares, whatever its access.
     *
     * @throws IllegalArgumentException if there is none, or more than one
     */
    public static Method method(Class<?> owner, String name) {
        Method found = null;
        for (Method method : owner.getDeclaredMethods()) {
            if (method.isBridge() || !method.getName().equals(name)) continue;
            if (found != null) {
                throw new IllegalArgumentException(
                        owner.getName() + "." + name + " is overloaded; choose one with Class.getDeclaredMethod");
            }
            found = method;
        }
        if (found == null) throw new IllegalArgumentException(owner.getName() + " declares no method " + name);
        return found;
    }

    /** The tier that the next call runs in, unless the caller has inlined the method. */
    public static int tierOf(Executable method) {
        requireKiln();
        return tierOf0(method);
    }

    /**
     * Compiles a method from the profile that it has now, and waits for the code. It does nothing if the method is in
     * that tier already. The method's class is initialized first.
     *
     * @param tier {@link #FAST} or {@link #LLVM}
     * @throws IllegalStateException if the method cannot be compiled by that tier
     */
    public static void compile(Executable method, int tier) {
        requireKiln();
        String problem = compile0(method, tier);
        if (problem != null) {
            throw new IllegalStateException("Tier " + tier + " cannot compile " + method + ": " + problem);
        }
    }

    /**
     * Discards a method's code. Calls that are running it go on in the interpreter. Copies that were inlined into other
     * methods stay.
     */
    public static void deoptimize(Executable method) {
        requireKiln();
        deoptimize0(method);
    }

    /** Waits until no method is being compiled or is queued for it. */
    public static void awaitIdle() {
        requireKiln();
        awaitIdle0();
    }

    private static boolean probe() {
        try {
            return isKiln0();
        } catch (UnsatisfiedLinkError onAnotherVm) {
            return false;
        }
    }

    private static void requireKiln() {
        if (!IS_AVAILABLE) {
            throw new UnsupportedOperationException(
                    "kiln.Jit works only on kiln, and this is " + System.getProperty("java.vm.name"));
        }
    }

    private static native boolean isKiln0();

    private static native int tierOf0(Executable method);

    private static native String compile0(Executable method, int tier);

    private static native void deoptimize0(Executable method);

    private static native void awaitIdle0();
}
