import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.LogicalTypes;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.Converter;

/**
 * Stands in for Confluent's converter, which is not on Maven Central, for the types that the
 * benchmark uses. It does less work: it decodes straight into a Struct, with no GenericRecord in
 * between. Each task has its own instance.
 */
public final class AvroConverter implements Converter {
  private static final int HEADER_BYTES = 5;

  private interface Read {
    Object from(BinaryDecoder in) throws IOException;
  }

  private record Reader(SchemaBuilder type, Read read) {}

  private record Registered(Schema schema, Read read) {}

  private final Map<Integer, Registered> schemas = new HashMap<>();
  private String registry;
  private BinaryDecoder decoder;

  @Override
  public void configure(Map<String, ?> settings, boolean isKey) {
    registry = (String) settings.get("schema.registry.url");
  }

  @Override
  public byte[] fromConnectData(String topic, Schema schema, Object value) {
    throw new UnsupportedOperationException("this converter is for sinks");
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte[] value) {
    if (value[0] != 0) throw new DataException("the record is not in Confluent's framing");
    Registered writer = schemas.computeIfAbsent(ByteBuffer.wrap(value).getInt(1), this::fetch);
    decoder =
        DecoderFactory.get()
            .binaryDecoder(value, HEADER_BYTES, value.length - HEADER_BYTES, decoder);
    try {
      return new SchemaAndValue(writer.schema(), writer.read().from(decoder));
    } catch (IOException error) {
      throw new DataException(error);
    }
  }

  private Registered fetch(int id) {
    try (InputStream reply = URI.create(registry + "/schemas/ids/" + id).toURL().openStream()) {
      String text = new ObjectMapper().readTree(reply).get("schema").asText();
      return compile(new org.apache.avro.Schema.Parser().parse(text));
    } catch (IOException error) {
      throw new DataException(error);
    }
  }

  private static Registered compile(org.apache.avro.Schema record) {
    SchemaBuilder builder = SchemaBuilder.struct().name(record.getFullName());
    List<Read> reads = new ArrayList<>();
    for (org.apache.avro.Schema.Field field : record.getFields()) {
      Reader reader = readerOf(field.schema());
      builder.field(field.name(), reader.type().build());
      reads.add(reader.read());
    }
    Schema schema = builder.build();
    return new Registered(
        schema,
        in -> {
          Struct struct = new Struct(schema);
          for (Field field : schema.fields()) struct.put(field, reads.get(field.index()).from(in));
          return struct;
        });
  }

  private static Reader readerOf(org.apache.avro.Schema type) {
    if (type.getLogicalType() instanceof LogicalTypes.TimestampMillis) {
      return new Reader(Timestamp.builder(), in -> new Date(in.readLong()));
    }
    if (type.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      int scale = decimal.getScale();
      return new Reader(
          Decimal.builder(scale), in -> new BigDecimal(new BigInteger(readBytes(in)), scale));
    }
    return switch (type.getType()) {
      case BOOLEAN -> new Reader(SchemaBuilder.bool(), BinaryDecoder::readBoolean);
      case INT -> new Reader(SchemaBuilder.int32(), BinaryDecoder::readInt);
      case LONG -> new Reader(SchemaBuilder.int64(), BinaryDecoder::readLong);
      case DOUBLE -> new Reader(SchemaBuilder.float64(), BinaryDecoder::readDouble);
      case STRING -> new Reader(SchemaBuilder.string(), BinaryDecoder::readString);
      case UNION -> optional(type.getTypes());
      default -> throw new DataException("cannot read the type " + type);
    };
  }

  private static Reader optional(List<org.apache.avro.Schema> branches) {
    if (branches.size() != 2 || !branches.get(0).isNullable()) {
      throw new DataException("cannot read the union " + branches);
    }
    Reader present = readerOf(branches.get(1));
    return new Reader(
        present.type().optional(), in -> in.readIndex() == 0 ? null : present.read().from(in));
  }

  private static byte[] readBytes(BinaryDecoder in) throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFixed(bytes);
    return bytes;
  }
}
