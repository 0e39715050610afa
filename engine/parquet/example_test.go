package parquet_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/parquet"
	"github.com/kgdb/kgdb/engine/xlsx"
)

func ExampleFormat() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	db, err := engine.Open("", &engine.Options{
		Files:   engine.Files{Dir: dir},
		Formats: []engine.FileFormat{parquet.Format(), xlsx.Format()},
	})
	if err != nil {
		panic(err)
	}
	defer db.Close()

	result, err := db.Exec(context.Background(), "INSERT knows(Anne, Emily); EXPORT TO 'graph.parquet'")
	fmt.Println(result.Summary, err)
	// Output: exported 1 edge to graph.parquet <nil>
}
