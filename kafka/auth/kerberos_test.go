package auth_test

import (
	"net"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

func TestKerberosFailuresSayWhatToCheck(t *testing.T) {
	address, _ := openBroker(t)
	kdc := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	expect(t, kdc.Close())
	t.Setenv("KRB5_CONFIG", write(t, "krb5.conf", []byte(
		"[libdefaults]\ndefault_realm = TEST\nudp_preference_limit = 1\n[realms]\nTEST = {\nkdc = "+kdc.Addr().String()+"\n}\n")))
	t.Setenv("KRB5CCNAME", "FILE:absent")
	table := keytab.New()
	expect(t, table.AddEntry("svc/host", "TEST", password, time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96))
	data := must(table.Marshal())
	const module = "sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required "

	for want, pairs := range map[string][]string{
		"cannot reach the KDC of svc/host@TEST": {module + `useKeyTab=true storeKey=true keyTab="` + write(t, "keytab", data) + `";`},
		"cannot reach the KDC of ann@TEST":      {"sasl.kerberos.principal=ann", "sasl.password=" + password},
		"sasl.kerberos.keytab: absent: no such": {"sasl.kerberos.keytab=absent"},
		"is not a keytab":                       {"sasl.kerberos.keytab=" + write(t, "keytab", append(data[:30:30], password...))},
		"run kinit, or set":                     nil,
		"cache of type KEYRING cannot be read":  {module + `useTicketCache=true ticketCache="KEYRING:persistent:0";`},
		"is damaged":                            {module + `ticketCache="` + write(t, "cache", nil) + `";`},
	} {
		t.Run(want, func(t *testing.T) {
			expect(t, ping(t, address, append(pairs, "security.protocol=SASL_PLAINTEXT")...), "authentication failed", want)
		})
	}
}
