import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import javax.management.ObjectName;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Prints a free port, or reads beans from the JMX server on the given one. */
public class Remote {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("free-port")) {
            try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                System.out.println(socket.getLocalPort());
            }
            return;
        }
        var url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + args[0] + "/jmxrmi");
        try (var connector = JMXConnectorFactory.connect(url)) {
            var server = connector.getMBeanServerConnection();
            System.out.println(server.getAttribute(new ObjectName("java.lang:type=Runtime"), "VmName"));
            var diagnostic = ManagementFactory.getPlatformMXBean(server, HotSpotDiagnosticMXBean.class);
            System.out.println(diagnostic.getVMOption("UseCompressedClassPointers").getValue());
            System.out.println(diagnostic.getVMOption("UseG1GC").getValue());
        }
    }
}
