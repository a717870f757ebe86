import java.util.function.*;

/** Run-time checks that only hand-written bytecode can fail, cold and hot. */
public class BadInstructions {
    static final BadJsrRet.Loader loader = new BadJsrRet.Loader();

    static BadJsrRet.Cf type(int version, int access, String name, String... interfaces) {
        return new BadJsrRet.Cf(version, access, name, "java/lang/Object", interfaces);
    }

    static Object instance(BadJsrRet.Cf type) throws Exception {
        return loader.define(type.ctor().bytes()).getConstructor().newInstance();
    }

    static String outcome(Runnable action) {
        try {
            action.run();
            return "returns";
        } catch (Throwable e) {
            StackTraceElement top = e.getStackTrace()[0];
            return e + " in " + top.getClassName() + "." + top.getMethodName();
        }
    }

    // The verifier lets any object pass for an interface, so invokespecial has to check its receiver.
    @SuppressWarnings("unchecked")
    static void specialReceiver() throws Exception {
        loader.define(type(52, 0x601, "Secretive")
                .method(2, "secret", "()V", 0, 1, "return")
                .method(9, "call", "(LSecretive;)V", 1, 1, "aload_0 invokespecial i=Secretive.secret:()V return")
                .bytes());
        Consumer<Object> caller = (Consumer<Object>) instance(
                type(52, 0x21, "Caller", "Secretive", "java/util/function/Consumer")
                        .method(1, "accept", "(Ljava/lang/Object;)V", 1, 2,
                                "aload_1 invokestatic i=Secretive.call:(LSecretive;)V return"));
        for (String phase : new String[] {"cold", "hot"}) {
            System.out.println(phase + ", an implementation: " + outcome(() -> caller.accept(caller)));
            System.out.println(phase + ", a stranger: " + outcome(() -> caller.accept("stranger")));
            for (int i = 0; i < 50_000; i++) caller.accept(caller);
        }
    }

    static void run(String name, int access, String code) throws Exception {
        Runnable action = (Runnable) instance(type(49, 0x21, name, "java/lang/Runnable").method(access, "run", "()V", 2, 1, code));
        System.out.println(name + ": " + outcome(action) + ", locked " + Thread.holdsLock(action));
    }

    public static void main(String[] args) throws Exception {
        specialReceiver();
        run("NewClass", 1, "new c=java/lang/Class invokestatic m=java/lang/System.gc:()V pop return");
        run("KeepsLock", 1, "aload_0 monitorenter return");
        run("LosesLock", 0x21, "aload_0 monitorexit return");
        run("CatchesOwnReturn", 1,
            "aload_0 monitorenter from: return to: pop aload_0 monitorexit return catch=from,to,to");
    }
}
