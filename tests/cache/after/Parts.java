// Replacements for the classes in ../before, each of the same size.

// Other constants, in a method and in a lambda.
class Prices {
    static int unit() { return 12; }
    static String label() { return "oil"; }
    static java.util.function.IntUnaryOperator tax() { return price -> price - 13; }
}

// The fields have changed places.
class Base {
    int other = 20, first = 10;
    int size() { return 10; }
}

// It now overrides a method.
class Derived extends Base {
    int size() { return 30; }
}

class Animal {}

class Planet {}

// Code that takes it for an Animal no longer verifies.
class Pluto extends Planet {}
