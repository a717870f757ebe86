import java.io.InputStream;

/** Calls each of JNI's functions but FatalError, through function_table.c. */
public class FunctionTable {
    boolean fieldZ; byte fieldB; char fieldC; short fieldS; int fieldI; long fieldJ; float fieldF; double fieldD;
    static boolean staticZ; static byte staticB; static char staticC; static short staticS;
    static int staticI; static long staticJ; static float staticF; static double staticD;
    Object fieldL;
    static Object staticL;

    FunctionTable(int i) { fieldI = i; }

    boolean echo(boolean v) { return v; }
    byte echo(byte v) { return v; }
    char echo(char v) { return v; }
    short echo(short v) { return v; }
    int echo(int v) { return v; }
    long echo(long v) { return v; }
    float echo(float v) { return v; }
    double echo(double v) { return v; }
    Object echo(Object v) { return v; }
    void add(int v) { staticI += v; }

    static boolean echoStatic(boolean v) { return v; }
    static byte echoStatic(byte v) { return v; }
    static char echoStatic(char v) { return v; }
    static short echoStatic(short v) { return v; }
    static int echoStatic(int v) { return v; }
    static long echoStatic(long v) { return v; }
    static float echoStatic(float v) { return v; }
    static double echoStatic(double v) { return v; }
    static Object echoStatic(Object v) { return v; }
    static void addStatic(int v) { staticI += v; }

    /** Tells virtual calls from the others. */
    static class Silent extends FunctionTable {
        Silent() { super(0); }
        @Override boolean echo(boolean v) { return false; }
        @Override byte echo(byte v) { return 0; }
        @Override char echo(char v) { return 0; }
        @Override short echo(short v) { return 0; }
        @Override int echo(int v) { return 0; }
        @Override long echo(long v) { return 0; }
        @Override float echo(float v) { return 0; }
        @Override double echo(double v) { return 0; }
        @Override Object echo(Object v) { return null; }
        @Override void add(int v) {}
    }

    static class Defined {}

    // Each returns the checks that failed.
    static native String members(FunctionTable plain, FunctionTable silent);
    static native String arraysAndStrings();
    static native String classes(byte[] definedBytes, ClassLoader loader);
    static native String exceptionsAndMonitors(Object lock);
    static native int rebound();

    public static void main(String[] args) throws Exception {
        System.loadLibrary("native_interface");
        System.out.println("members:".concat(members(new FunctionTable(0), new Silent())));
        System.out.println("arrays and strings:".concat(arraysAndStrings()));
        try (InputStream in = FunctionTable.class.getResourceAsStream("FunctionTable$Defined.class")) {
            System.out.println("classes:".concat(classes(in.readAllBytes(), new ClassLoader() {})));
        }
        System.out.println("exceptions and monitors:".concat(exceptionsAndMonitors(new Object())));
    }
}
