import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.SystemLimitException;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/**
 * Says what Apache Avro makes of values.
 *
 * <p>A line "schema HEX..." sets the schema, after its references. A line "value HEX" is answered
 * with "refused WHY", "limited", "lenient CLASS..." or "clean HEX HEX": the last has the value as
 * Apache's plain and blocking encoders write it.
 */
public final class Oracle {
  private static final HexFormat HEX = HexFormat.of();
  private static final GenericData CONVERTING = new GenericData();

  private final Schema schema;
  private final GenericDatumReader<Object> converting;
  private final GenericDatumReader<Object> raw;

  private Oracle(List<String> texts) {
    Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    Schema last = null;
    for (String text : texts) {
      last = parser.parse(new String(HEX.parseHex(text), StandardCharsets.UTF_8));
    }
    schema = last;
    converting = new GenericDatumReader<>(schema, schema, CONVERTING);
    raw = new GenericDatumReader<>(schema);
  }

  public static void main(String[] args) throws IOException {
    List.of(
            new Conversions.DecimalConversion(),
            new Conversions.BigDecimalConversion(),
            new Conversions.UUIDConversion(),
            new Conversions.DurationConversion(),
            new TimeConversions.DateConversion(),
            new TimeConversions.TimeMillisConversion(),
            new TimeConversions.TimeMicrosConversion(),
            new TimeConversions.TimestampMillisConversion(),
            new TimeConversions.LocalTimestampMicrosConversion())
        .forEach(CONVERTING::addLogicalTypeConversion);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintWriter out = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
    Oracle oracle = null;
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      List<String> words = List.of(line.split(" ", -1));
      if (words.get(0).equals("schema")) {
        oracle = new Oracle(words.subList(1, words.size()));
      } else {
        out.println(oracle.judge(HEX.parseHex(words.get(1))));
      }
    }
    out.flush();
  }

  private String judge(byte[] data) throws IOException {
    try {
      converting.read(null, DecoderFactory.get().binaryDecoder(data, null));
    } catch (SystemLimitException e) {
      return "limited";
    } catch (IOException | RuntimeException e) {
      return "refused " + e.getClass().getSimpleName();
    }
    Set<String> leniencies = new Audit(data).of(schema);
    if (!leniencies.isEmpty()) {
      return "lenient " + String.join(" ", leniencies);
    }
    Object value = raw.read(null, DecoderFactory.get().binaryDecoder(data, null));
    return "clean " + write(value, false) + " " + write(value, true);
  }

  private String write(Object value, boolean blocking) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    EncoderFactory factory = new EncoderFactory().configureBlockSize(128);
    Encoder encoder = blocking ? factory.blockingBinaryEncoder(bytes, null) : factory.binaryEncoder(bytes, null);
    new GenericDatumWriter<>(schema).write(value, encoder);
    encoder.flush();
    return HEX.formatHex(bytes.toByteArray());
  }

  /** Goes over a value that Apache's reader took, and names each departure from the specification. */
  private static final class Audit {
    private final byte[] data;
    private final ByteArrayInputStream stream;
    private final BinaryDecoder in;
    private final Set<String> found = new LinkedHashSet<>();

    Audit(byte[] data) {
      this.data = data;
      stream = new ByteArrayInputStream(data);
      in = DecoderFactory.get().directBinaryDecoder(stream, null);
    }

    Set<String> of(Schema schema) throws IOException {
      value(schema);
      note("left-over", stream.available() > 0);
      return found;
    }

    private void note(String leniency, boolean used) {
      if (used) {
        found.add(leniency);
      }
    }

    private int position() {
      return data.length - stream.available();
    }

    private void value(Schema schema) throws IOException {
      switch (schema.getType()) {
        case NULL -> { }
        case BOOLEAN -> note("boolean", stream.read() > 1);
        case INT, ENUM -> readInt();
        case LONG -> readLong();
        case FLOAT -> in.readFloat();
        case DOUBLE -> in.readDouble();
        case FIXED -> content(schema, stream.readNBytes(schema.getFixedSize()));
        case BYTES -> content(schema, readBytes());
        case STRING -> content(schema, readText());
        case UNION -> value(schema.getTypes().get(readInt()));
        case ARRAY, MAP -> blocks(schema);
        case RECORD -> {
          for (Schema.Field field : schema.getFields()) {
            value(field.schema());
          }
        }
      }
    }

    private void blocks(Schema schema) throws IOException {
      boolean keyed = schema.getType() == Schema.Type.MAP;
      for (long count = readLong(); count != 0; count = readLong()) {
        long size = count < 0 ? readLong() : 0;
        int start = position();
        for (long i = 0; i < Math.abs(count); i++) {
          if (keyed) {
            readText();
          }
          value(keyed ? schema.getValueType() : schema.getElementType());
        }
        note("block-size", count < 0 && position() - start != size);
      }
    }

    private void content(Schema schema, byte[] bytes) throws IOException {
      if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
        note("precision", new BigDecimal(new BigInteger(bytes)).precision() > decimal.getPrecision());
      } else if (schema.getLogicalType() instanceof LogicalTypes.BigDecimal) {
        Audit inner = new Audit(bytes);
        inner.readBytes();
        note("big-decimal", !inner.of(Schema.create(Schema.Type.INT)).isEmpty());
      } else if (schema.getLogicalType() instanceof LogicalTypes.Uuid && schema.getType() == Schema.Type.STRING) {
        String text = new String(bytes, StandardCharsets.UTF_8);
        note("uuid", !UUID.fromString(text).toString().equalsIgnoreCase(text));
      }
    }

    private int readInt() throws IOException {
      int start = position();
      int value = in.readInt();
      note("overflow", position() - start == 5 && data[start + 4] > 0x0f);
      return value;
    }

    private long readLong() throws IOException {
      int start = position();
      long value = in.readLong();
      note("overflow", position() - start == 10 && data[start + 9] > 1);
      return value;
    }

    private byte[] readBytes() throws IOException {
      return stream.readNBytes(Math.toIntExact(readLong()));
    }

    private byte[] readText() throws IOException {
      byte[] bytes = readBytes();
      note("utf-8", !Arrays.equals(bytes, new String(bytes, StandardCharsets.UTF_8).getBytes(StandardCharsets.UTF_8)));
      return bytes;
    }
  }
}
