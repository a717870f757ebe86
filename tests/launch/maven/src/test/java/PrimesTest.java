import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class PrimesTest {
    @Test
    public void counts() {
        assertEquals(9592, Primes.countBelow(100_000));
    }
}
