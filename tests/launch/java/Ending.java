import sun.misc.Signal;

/** Adds a shutdown hook, and ends in the way that its argument names. */
public class Ending {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        switch (args[0]) {
            case "exit" -> System.exit(7);
            case "halt" -> Runtime.getRuntime().halt(8);
            case "throw" -> throw new IllegalStateException("thrown");
            case "handle" -> Signal.handle(new Signal("USR1"), s -> System.out.println("handled " + s.getName()));
            default -> {}
        }
        System.out.println("ready");
        System.in.read();
    }
}
