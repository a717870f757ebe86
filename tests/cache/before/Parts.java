// The classes that Changing uses. Each class in ../after has the same size as its namesake here.

class Prices {
    static int unit() { return 10; }
    static String label() { return "tea"; }
    static java.util.function.IntUnaryOperator tax() { return price -> price + 11; }
}

class Base {
    int first = 10, other = 20;
    int size() { return 10; }
}

class Derived extends Base {
    int area() { return 30; }
}

class Animal {}

class Planet {}

class Pluto extends Animal {}
