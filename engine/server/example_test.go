package server_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/client"
	"github.com/kgdb/kgdb/engine/server"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	db, err := engine.Open("", nil)
	check(err)
	defer db.Close()
	_, err = db.Exec(ctx, "INSERT HasFather(Charlotte, Patrick)")
	check(err)
	token := rand.Text()
	mux := http.NewServeMux()
	service := httptest.NewServer(mux)
	defer service.Close()

	handler, err := server.New(db, server.Options{Token: token})
	check(err)
	defer handler.Close()
	mux.Handle("/kgdb/", http.StripPrefix("/kgdb", handler))

	conn, err := client.Open(ctx, service.URL+"/kgdb", token)
	check(err)
	defer conn.Close()
	rows, err := conn.Query(ctx, client.Request{Text: "FIND f WHERE HasFather($who, f)", Params: map[string]any{"who": "Charlotte"}})
	check(err)
	defer rows.Close()
	for rows.Next() {
		fmt.Println(rows.Values()[0])
	}
	check(rows.Err())
	// Output: Patrick
}
