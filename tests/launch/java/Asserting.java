/** Says whether assertions are on, here and in the class library. */
public class Asserting {
    public static void main(String[] args) {
        boolean user = false;
        assert user = true;
        System.out.println("user " + user + ", system " + java.util.BitSet.class.desiredAssertionStatus());
    }
}
