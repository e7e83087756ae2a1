package cli

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"headwater/internal/auth"
	"headwater/internal/lineage"
)

// heldImport starts an import, and returns once the server is reading its body.
func heldImport(t *testing.T, url string) (body *io.PipeWriter, status <-chan int) {
	reader, writer := io.Pipe()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/import", reader)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Expect", "100-continue")
	answered := make(chan int, 1)
	go func() {
		defer close(answered)
		if response, err := (&http.Transport{ExpectContinueTimeout: time.Minute}).RoundTrip(request); err == nil {
			response.Body.Close()
			answered <- response.StatusCode
		}
	}()
	if _, err := io.WriteString(writer, `{"flow":{"source":"db://a","target":"db://b"}}`+"\n"); err != nil {
		t.Fatal(err)
	}
	return writer, answered
}

func run(t *testing.T, args ...string) (output string, exit int) {
	var out strings.Builder
	exit = Main(t.Context(), args, IO{In: strings.NewReader(""), Out: &out, Err: &out})
	return out.String(), exit
}

func TestShutdownLetsAnImportFinish(t *testing.T) {
	data := t.TempDir()
	url, stop, err := startServer("--data", data)
	if err != nil {
		t.Fatal(err)
	}
	body, status := heldImport(t, url)
	stopped := make(chan int)
	go func() { stopped <- stop() }()
	for exit := exitOK; exit == exitOK; {
		_, exit = run(t, "ready", "--server", url)
	}
	body.Close()
	if got, exit := <-status, <-stopped; got != http.StatusOK || exit != exitOK {
		t.Fatalf("the import gave %d, and serve %d", got, exit)
	}
	if out, exit := run(t, "trace", "db://a", "--data", data); exit != exitOK {
		t.Error(out)
	}
}

func TestShutdownStopsWhatOutlastsTheGrace(t *testing.T) {
	data := t.TempDir()
	url, stop, err := startServer("--data", data, "--shutdown-grace", "1ms")
	if err != nil {
		t.Fatal(err)
	}
	body, _ := heldImport(t, url)
	defer body.Close()
	if exit := stop(); exit != exitOK {
		t.Errorf("serve gave %d", exit)
	}
	if out, _ := run(t, "diff", "--data", data); !strings.HasPrefix(out, "0 changes from revision 0 to 0") {
		t.Errorf("half an import left %s", out)
	}
}

func TestTLS(t *testing.T) {
	// httptest has a certificate for loopback, and a client that trusts it.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	certificate := donor.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}
	url, stop, err := startServer("--demo", "--tls-cert", file, "--tls-key", file)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	response, err := donor.Client().Get(url + `/graphql?query={trace(input:{seed:"daily_revenue"}){exportUrl(format:DOT)}}`)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.TLS.Version < tls.VersionTLS12 || !strings.Contains(string(body), url+"/export/") {
		t.Errorf("over TLS the answer is %s", body)
	}
	if out, exit := run(t, "ready", "--server", url); exit != exitFailed || !strings.Contains(out, "certificate") {
		t.Errorf("an unknown certificate gave %d %s", exit, out)
	}
}

func TestSecretFilesAsEditorsSaveThem(t *testing.T) {
	const secret = "a-token-of-some-length"
	dir := t.TempDir()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(secret + "\r\n")
	for name, content := range map[string]string{"plain": secret, "bom": "\uFEFF" + secret + "\r\n\r\n", "utf16": utf16} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	url, stop, err := startServer("--data", t.TempDir(), "--admin-token-file", filepath.Join(dir, "plain"))
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	for _, name := range []string{"bom", "utf16"} {
		if out, _ := run(t, "token", "list", "--server", url, "--token-file", filepath.Join(dir, name)); !strings.Contains(out, "bootstrap  admin") {
			t.Errorf("%s: %s", name, out)
		}
	}
}

func TestOIDCRolePairs(t *testing.T) {
	o := serveOptions{oidc: auth.OIDC{Issuer: "https://login.example"}, oidcRoles: []string{"cn=data-eng=Editor"}, oidcDefaultRole: "viewer"}
	if config, err := o.oidcConfig(); err != nil || config.Roles["cn=data-eng"] != lineage.Editor || config.DefaultRole != lineage.Viewer {
		t.Errorf("got %+v (%v)", config, err)
	}
	for _, pair := range []string{"admin", "=admin", "ops=", "ops=root"} {
		o.oidcRoles = []string{pair}
		if _, err := o.oidcConfig(); err == nil {
			t.Errorf("%q was taken", pair)
		}
	}
}
