import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * The servlet and adapter of Iceberg's REST fixture, on a JdbcCatalog in the folder given. The
 * fixture's own launcher is not used because it listens on every interface, with no sign-in.
 */
public final class ReferenceServer {
  public static void main(String[] arguments) throws Exception {
    String warehouse = arguments[0];
    String options = "journal_mode=WAL&synchronous=FULL&busy_timeout=60000";
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(
        "reference",
        Map.of(
            "uri", "jdbc:sqlite:" + warehouse + "/catalog.db?" + options,
            "warehouse", warehouse,
            "jdbc.schema-version", "V1"));

    ServletContextHandler handler = new ServletContextHandler();
    handler.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
    Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
    server.setHandler(handler);
    server.start();
    System.out.println("{\"url\": \"http://127.0.0.1:" + server.getURI().getPort() + "\"}");
    server.join();
  }
}
