/** Starts the java of its own JDK, as test harnesses and build tools do. */
public class Parent {
    public static void main(String[] args) throws Exception {
        String java = System.getProperty("java.home") + "/bin/java";
        System.exit(new ProcessBuilder(java, "Show", "java.vm.name").inheritIO().start().waitFor());
    }
}
