package auth

import (
	"maps"
	"strings"

	"topiclens/model"
)

const registryPrefix = "schema.registry."

// Split separates the properties of one file into the two addresses and what
// belongs to each. The registry's names lose their "schema.registry." prefix.
func Split(properties map[string]model.Secret) (bootstrap, registryURL string, broker, registry map[string]model.Secret) {
	broker, registry = map[string]model.Secret{}, map[string]model.Secret{}
	for name, value := range properties {
		switch {
		case name == "bootstrap.servers", name == "metadata.broker.list", name == "schema.registry.url":
		case strings.HasPrefix(name, registryPrefix), strings.HasPrefix(name, "basic.auth."), strings.HasPrefix(name, "bearer.auth."):
			registry[name] = value
		default:
			broker[name] = value
		}
	}
	registry = withoutPrefix(registry)
	if strings.EqualFold(registry["basic.auth.credentials.source"].Reveal(), "SASL_INHERIT") {
		inheritSASL(registry, broker)
	}
	s := newSettings(properties)
	return s.get("bootstrap.servers", "metadata.broker.list").text(), s.get("schema.registry.url").text(), broker, registry
}

// withoutPrefix lets a prefixed name win over the bare one, as Confluent's client does.
func withoutPrefix(properties map[string]model.Secret) map[string]model.Secret {
	bare, prefixed := map[string]model.Secret{}, map[string]model.Secret{}
	for name, value := range properties {
		if rest, found := strings.CutPrefix(name, registryPrefix); found {
			prefixed[rest] = value
		} else {
			bare[name] = value
		}
	}
	maps.Copy(bare, prefixed)
	return bare
}

func inheritSASL(registry, broker map[string]model.Secret) {
	s := newSettings(broker)
	_, _ = s.expandJAAS() // Kafka reports a faulty line
	if user, password := saslUser(s); user.isSet() {
		registry["basic.auth.user.info"] = user.value + ":" + password.value
	}
}
