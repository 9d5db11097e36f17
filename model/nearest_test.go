package model

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"shop.orders", "shop.clicks", "bootstrap", "id"}
	for name, want := range map[string]string{
		"shop.ordres": "shop.orders", "SHOP.CLICKS": "shop.clicks", "clicks": "shop.clicks", "bootstarp": "bootstrap",
		"payments": "", "xy": "", "": "", "注文履歴": "",
	} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
