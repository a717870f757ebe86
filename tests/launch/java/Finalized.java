import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;

/** Prints whether an object's finalizer ran before the object was gone. */
public class Finalized {
    static volatile boolean ran;

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {
        ran = true;
    }

    public static void main(String[] args) throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        PhantomReference<Object> gone = new PhantomReference<>(new Finalized(), queue);
        do System.gc(); while (queue.remove(20) != gone);
        System.out.println(ran);
    }
}
