import static org.junit.Assert.assertTrue;

import org.junit.Test;

public class ForkTest {
    @Test
    public void runsOnKilnInAProcessOfItsOwn() {
        assertTrue(System.getProperty("java.vm.name").startsWith("Kiln"));
        assertTrue(System.getProperty("sun.java.command").contains("surefirebooter"));
    }
}
