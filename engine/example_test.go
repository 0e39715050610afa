package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/kgdb/kgdb/engine"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	db, err := engine.Open("", nil) // or a file, such as "kb.kgdb"
	check(err)
	defer db.Close()

	_, err = db.Exec(ctx, `INSERT HasFather($1, $2), IsA($2, writer, 0.9)`, "Charlotte", "Patrick")
	check(err)

	rows, err := db.Query(ctx, `FIND t, ?w WHERE HasFather($who, ?f), IsA(?f, t, ?w)`, engine.Named("who", "Charlotte"))
	check(err)
	defer rows.Close()
	for rows.Next() {
		var class string
		var weight float64
		check(rows.Scan(&class, &weight))
		fmt.Println(class, weight)
	}
	check(rows.Err())
	// Output: writer 0.9
}

func ExampleDB_Update() {
	ctx := context.Background()
	db, err := engine.Open("", nil)
	check(err)
	defer db.Close()

	check(db.Update(ctx, func(tx *engine.Tx) error {
		insert, err := tx.Prepare(ctx, `INSERT HasFather($1, Patrick)`)
		if err != nil {
			return err
		}
		for _, child := range []string{"Anne", "Charlotte", "Emily"} {
			if _, err := insert.Exec(ctx, child); err != nil {
				return err
			}
		}
		return nil
	}))

	result, err := db.Exec(ctx, `DELETE NODE Patrick`)
	check(err)
	fmt.Println(result.Changed)
	// Output: 3
}

func ExampleDB_Load() {
	db, err := engine.Open("", nil)
	check(err)
	defer db.Close()

	links := strings.NewReader("YAL001C,YBR123C\nYBR123C,YAL001C\n")
	result, err := db.Load(context.Background(), links, `FORMAT csv INTO interacts(protein, protein) SYMMETRIC`)
	check(err)
	fmt.Println(result.Changed)
	// Output: 1
}

func ExampleError() {
	db, err := engine.Open("", nil)
	check(err)
	defer db.Close()

	_, err = db.Exec(context.Background(), "INSERT Wrote(Emily, 'Wuthering Heights');\nFIND b WHERE Wrot(Emily, b)")
	if e, ok := errors.AsType[*engine.Error](err); ok && errors.Is(err, engine.ErrNotFound) {
		fmt.Printf("line %d, column %d: %s (%s)\n", e.Line, e.Column, e.Message, e.Hint)
	}
	// Output: line 2, column 14: unknown relation Wrot (did you mean Wrote?)
}
