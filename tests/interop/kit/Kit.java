import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.CatalogTests;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.view.ViewCatalogTests;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Iceberg's catalog tests, on the server at KIT_URI, signed in with KIT_CREDENTIAL. */
final class Kit {
  private Kit() {}

  static class Tables extends CatalogTests<RESTCatalog> {
    private final RESTCatalog catalog = connect("tarn", Map.of());
    @TempDir private Path folder;

    @AfterEach
    void cleanUp() throws Exception {
      dropAllUnder(catalog, Namespace.empty());
      catalog.close();
    }

    @Override
    protected RESTCatalog catalog() {
      return catalog;
    }

    @Override
    protected RESTCatalog initCatalog(String name, Map<String, String> properties) {
      return connect(name, properties);
    }

    @Override
    protected String baseTableLocation(TableIdentifier table) {
      return "file:" + folder.resolve(table.toString());
    }

    @Override
    protected boolean requiresNamespaceCreate() {
      return true;
    }

    @Override
    protected boolean supportsNestedNamespaces() {
      return true;
    }

    @Override
    protected boolean supportsServerSideRetry() {
      return true;
    }

    @Override
    protected boolean supportsVariant() {
      return true;
    }

    @Override
    protected boolean supportsNamesWithDot() {
      return false;
    }

    @Test
    @Override
    @Disabled("Tarn serves metadata from a cache")
    public void testLoadTableWithMissingMetadataFile(@TempDir Path unused) {}
  }

  static class Views extends ViewCatalogTests<RESTCatalog> {
    private final RESTCatalog catalog = connect("tarn", Map.of());

    @AfterEach
    void cleanUp() throws Exception {
      dropAllUnder(catalog, Namespace.empty());
      catalog.close();
    }

    @Override
    protected RESTCatalog catalog() {
      return catalog;
    }

    @Override
    protected Catalog tableCatalog() {
      return catalog;
    }

    @Override
    protected boolean requiresNamespaceCreate() {
      return true;
    }

    @Override
    protected boolean supportsServerSideRetry() {
      return true;
    }
  }

  private static RESTCatalog connect(String name, Map<String, String> overrides) {
    Map<String, String> properties = new HashMap<>();
    properties.put("uri", System.getenv("KIT_URI"));
    properties.put("credential", System.getenv("KIT_CREDENTIAL"));
    // The tests expect a client with these defaults and overrides.
    for (String key : new String[] {"default-key1", "default-key2", "override-key3"}) {
      properties.put("table-default." + key, "catalog-" + key.replace("override", "default"));
    }
    for (String key : new String[] {"key1", "key2", "key3"}) {
      properties.put("view-default." + key, "catalog-default-" + key);
    }
    for (String key : new String[] {"key3", "key4"}) {
      properties.put("table-override.override-" + key, "catalog-override-" + key);
      properties.put("view-override." + key, "catalog-override-" + key);
    }
    properties.putAll(overrides);

    RESTCatalog catalog = new RESTCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(name, properties);
    return catalog;
  }

  private static void dropAllUnder(RESTCatalog catalog, Namespace parent) {
    for (Namespace namespace : catalog.listNamespaces(parent)) {
      dropAllUnder(catalog, namespace);
      catalog.listTables(namespace).forEach(table -> catalog.dropTable(table, false));
      catalog.listViews(namespace).forEach(catalog::dropView);
      catalog.dropNamespace(namespace);
    }
  }
}
