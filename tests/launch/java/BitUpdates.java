/** Changes one byte of a field, in ways for which a C compiler would store only that byte. */
public class BitUpdates {
    int word;
    long wide;

    void updateByOr() {
        word |= 0x100;
    }

    void updateByXor() {
        wide ^= 0x10000;
    }

    void updateByMask(int value) {
        word = word & ~0xff00 | (value & 0xff) << 8;
    }

    public static void main(String[] args) {
        BitUpdates fields = new BitUpdates();
        for (int i = 0; i < 30_000; i++) {
            fields.updateByOr();
            fields.updateByXor();
            fields.updateByMask(i);
        }
    }
}
