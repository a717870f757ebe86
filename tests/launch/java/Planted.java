import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;

/** Has one of each thing that the event log tells of. The test finds each line by the word in its comment. */
public class Planted {
    interface Shape { int sides(); }
    static class A implements Shape { public int sides() { return 1; } }
    static class B implements Shape { public int sides() { return 2; } }
    static class C implements Shape { public int sides() { return 3; } }
    static class D implements Shape { public int sides() { return 4; } }
    static class E implements Shape { public int sides() { return 5; } }
    static class F implements Shape { public int sides() { return 6; } }
    record Point(int x, int y) {}

    static Object kept;

    static int megamorphic(Shape[] shapes) {
        int sum = 0;
        for (Shape shape : shapes) // CALLING_LOOP
            sum += shape.sides(); // MEGAMORPHIC
        return sum;
    }

    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) // VECTOR_LOOP
            a[i] += b[i] * 3;
    }

    static int search(int[] a, int wanted) {
        for (int i = 0; i < a.length; i++) // SEARCH_LOOP
            if (a[i] == wanted) return i;
        return -1;
    }

    static void carry(int[] a) {
        for (int i = 1; i < a.length; i++) // CARRYING_LOOP
            a[i] = a[i - 1] * 31 + a[i]; // CARRIED
    }

    static void keep(Object object) {
        kept = object; // ESCAPE
    }

    static int allocate(int n) {
        Point local = new Point(n, n + 1); // REMOVED
        Point escaping = new Point(n, 2); // ESCAPING
        keep(escaping); // KEEP
        return local.x() + local.y();
    }

    static int big(int n) {
        n = (n ^ 1000) + (n ^ 1001) + (n ^ 1002) + (n ^ 1003) + (n ^ 1004) + (n ^ 1005) + (n ^ 1006) + (n ^ 1007);
        n = (n ^ 1008) + (n ^ 1009) + (n ^ 1010) + (n ^ 1011) + (n ^ 1012) + (n ^ 1013) + (n ^ 1014) + (n ^ 1015);
        n = (n ^ 1016) + (n ^ 1017) + (n ^ 1018) + (n ^ 1019) + (n ^ 1020) + (n ^ 1021) + (n ^ 1022) + (n ^ 1023);
        n = (n ^ 1024) + (n ^ 1025) + (n ^ 1026) + (n ^ 1027) + (n ^ 1028) + (n ^ 1029) + (n ^ 1030) + (n ^ 1031);
        n = (n ^ 1032) + (n ^ 1033) + (n ^ 1034) + (n ^ 1035) + (n ^ 1036) + (n ^ 1037) + (n ^ 1038) + (n ^ 1039);
        n = (n ^ 1040) + (n ^ 1041) + (n ^ 1042) + (n ^ 1043) + (n ^ 1044) + (n ^ 1045) + (n ^ 1046) + (n ^ 1047);
        n = (n ^ 1048) + (n ^ 1049) + (n ^ 1050) + (n ^ 1051) + (n ^ 1052) + (n ^ 1053) + (n ^ 1054) + (n ^ 1055);
        n = (n ^ 1056) + (n ^ 1057) + (n ^ 1058) + (n ^ 1059) + (n ^ 1060) + (n ^ 1061) + (n ^ 1062) + (n ^ 1063);
        n = (n ^ 1064) + (n ^ 1065) + (n ^ 1066) + (n ^ 1067) + (n ^ 1068) + (n ^ 1069) + (n ^ 1070) + (n ^ 1071);
        n = (n ^ 1072) + (n ^ 1073) + (n ^ 1074) + (n ^ 1075) + (n ^ 1076) + (n ^ 1077) + (n ^ 1078) + (n ^ 1079);
        n = (n ^ 1080) + (n ^ 1081) + (n ^ 1082) + (n ^ 1083) + (n ^ 1084) + (n ^ 1085) + (n ^ 1086) + (n ^ 1087);
        n = (n ^ 1088) + (n ^ 1089) + (n ^ 1090) + (n ^ 1091) + (n ^ 1092) + (n ^ 1093) + (n ^ 1094) + (n ^ 1095);
        n = (n ^ 1096) + (n ^ 1097) + (n ^ 1098) + (n ^ 1099) + (n ^ 1100) + (n ^ 1101) + (n ^ 1102) + (n ^ 1103);
        n = (n ^ 1104) + (n ^ 1105) + (n ^ 1106) + (n ^ 1107) + (n ^ 1108) + (n ^ 1109) + (n ^ 1110) + (n ^ 1111);
        return n;
    }

    static int callBig(int n) {
        return big(n) * 0; // TOO_BIG
    }

    static int guess(int n) {
        if (n < 0) // GUESS
            return -n;
        return n;
    }

    public static class Unloaded {}

    static void unload() throws Exception {
        URL[] path = {Planted.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass("Planted$Unloaded");
        }
    }

    public static void main(String[] args) throws Exception {
        Shape[] kinds = {new A(), new B(), new C(), new D(), new E(), new F()}, shapes = new Shape[60];
        for (int i = 0; i < shapes.length; i++) shapes[i] = kinds[i % kinds.length];
        int[] a = new int[500], b = new int[500];
        long sum = 0;
        for (int round = 0; round < 3000; round++) {
            sum += megamorphic(shapes) + search(b, 1) + guess(round) + callBig(round);
            add(a, b);
            carry(a);
            for (int i = 0; i < 100; i++) sum += allocate(i);
        }
        sum += guess(-1);
        unload();
        kept = ByteBuffer.allocateDirect(1 << 20);
        System.gc();
        System.out.println(sum);
    }
}
