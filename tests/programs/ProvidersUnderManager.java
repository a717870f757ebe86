/** Code may use the classes of its own protection domain, even in a package that a security manager closes to others. */
public class ProvidersUnderManager {
    @SuppressWarnings("removal")
    public static void main(String[] args) {
        System.setSecurityManager(new SecurityManager());
        System.out.println(java.security.Security.getProvider("XMLDSig").getName());
        try {
            Class.forName("org.jcp.xml.dsig.internal.dom.XMLDSigRI");
        } catch (ClassNotFoundException | SecurityException e) {
            System.out.println(e);
        }
    }
}
