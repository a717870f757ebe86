package demo;

public class Main {
    public static void main(String[] args) {
        System.out.println(Main.class.getModule());
        System.out.println("java.sql " + ModuleLayer.boot().findModule("java.sql").isPresent());
    }
}
