package e2e

import (
	"strings"
	"testing"
)

// layoutCase is a file and how it is read. An empty notice means none.
type layoutCase struct{ content, columns, rows, notice string }

func checkLayouts(t *testing.T, cases map[string]layoutCase) {
	t.Helper()
	files := map[string]string{}
	for name, c := range cases {
		files[name+".csv"] = c.content
	}
	s := start(t, folderOf(t, files))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := s.query(t, "FROM "+name).wantRows(c.rows).wantField("columns", toJSON(t, strings.Split(c.columns, "|")))
			r.want(strings.Contains(r.Notice, c.notice) && (r.Notice == "") == (c.notice == ""), "a notice with %q", c.notice)
		})
	}
}

func TestLineWithAnEmptyValueTooMany(t *testing.T) {
	t.Parallel()
	refused := map[string]string{
		"once.csv":       "no,fee,memo\n1,40,\n2,3,500,\n3,60,\n",
		"mostly.csv":     "no,fee,memo\n1,40,\n2,3,500,\n3,4,100,\n4,5,250,\n",
		"all_closed.csv": "no,fee,\n1,40,\n2,3,500,\n3,60,\n",
		"in_text.csv":    "no,who,memo\n1,Ida,\n2,Berg, Ola,\n",
		"among_full.csv": "no,fee,memo\n1,40,paid\n2,3,500,\n3,60,due\n",
	}
	s := start(t, folderOf(t, refused))
	for name := range refused {
		s.query(t, "FROM "+strings.TrimSuffix(name, ".csv")).wantError("IOException", "line 3 has 4 values")
	}
	checkLayouts(t, map[string]layoutCase{
		"every_line": {"no,memo\n1,,\n2,due,\n", "no|memo", `[[1,null],[2,"due"]]`, "more separators than the header"},
		"lacks_name": {"no,memo\n1,40,\n2,50,\n", "no|memo", `[[1,40],[2,50]]`, "If the header lacks a name"},
		"header_too": {"no,memo,\n1,,\n2,due,\n", "no|memo", `[[1,null],[2,"due"]]`, ""},
		"short_end":  {"no,fee,memo\n1,40,,\n2,50,due,\n3,60\n", "no|fee|memo", `[[1,40,null],[2,50,"due"],[3,60,null]]`, "too few"},
		"harmless":   {"no,fee\n1,40\n2,50,\n", "no|fee", `[[1,40],[2,50]]`, "line 3"},
	})
}

func TestWhiteSpaceAroundQuotesAndLineEnds(t *testing.T) {
	t.Parallel()
	const columns, rows = "no|who|fee", `[[1,"Berg, Ola",5],[2,"Ida",6]]`
	checkLayouts(t, map[string]layoutCase{
		"tab_after":    {"no,who,fee\n1,\"Berg, Ola\"\t,5\n2,\"Ida\"\t\t,6\n", columns, rows, ""},
		"space_after":  {"no,who,fee\n1,\"Berg, Ola\" ,\"5\" \r\n2,Ida,6\n", columns, rows, ""},
		"space_before": {"no,who,fee\n1, \"Berg, Ola\",5\n2,Ida,6\n", columns, rows, ""},
		"padded":       {"no, \"who\", fee\n1, \"Berg, Ola\", 5\n2, Ida, 6\n", columns, rows, ""},
		"cut_quote":    {"no,who,fee\n1\"Berg,Ola\",5\n", columns, `[["1\"Berg","Ola\"",5]]`, "wrong columns"},
		"cut_inches":   {"no,who,fee\n1\"Boot,9\"\" high\",5\n", columns, `[["1\"Boot","9\"\" high\"",5]]`, "wrong columns"},
		"and_stray":    {"no,who,fee\n\"1\"\t,\"Berg, Ola\"\t,\"5\" \n2,the \"Ida\" shop,6\n", columns, `[[1,"Berg, Ola",5],[2,"the \"Ida\" shop",6]]`, ""},
		"with_tabs":    {"no\twho\tfee\n1\t\"Berg, Ola\" \t5\n2\tIda\t6\n", columns, rows, ""},
		"inside_stays": {"no,who\n1,\"a \"\"b\"\" ,\n \"\"c\"\" \" \n", "no|who", `[[1,"a \"b\" ,\n \"c\" "]]`, ""},
		"two_returns":  {"no,fee,who\r\r\n1,5,\"Berg, Ola\"\r\r\n\r\r\n2,6,Ida\r\r\n", "no|fee|who", `[[1,5,"Berg, Ola"],[2,6,"Ida"]]`, ""},
	})
	start(t, folderOf(t, map[string]string{"t.csv": "no,\"fee\n1,5\n2,6\n"})).query(t, "FROM t").wantError("IOException", "line 1 opens a quotation mark")
}

func TestValuesInSingleQuotationMarks(t *testing.T) {
	t.Parallel()
	const said = "Single quotation marks"
	checkLayouts(t, map[string]layoutCase{
		"enclosed":    {"'no','who'\n1,'Berg, Ola'\n2,'Ida'\n3,''\n", "no|who", `[[1,"Berg, Ola"],[2,"Ida"],[3,null]]`, said},
		"apostrophes": {"no;who\n1;'O''Hara'\n2;'Ida's 5\" pipe'\n3;'Liv'\n4;Ola's\n", "no|who", `[[1,"O'Hara"],[2,"Ida's 5\" pipe"],[3,"Liv"],[4,"Ola's"]]`, said},
		"two_lines":   {"'no','who'\n1,'Berg,\nOla'\n2,'Ida'\n3,'Liv'\n", "no|who", `[[1,"Berg,\nOla"],[2,"Ida"],[3,"Liv"]]`, said},
		"text_marks":  {"card,fee\n'0041,1\n'0042,2\n", "card|fee", `[["'0041",1],["'0042",2]]`, ""},
		"a_title":     {"song,n\n'Rain',1\nSun,2\nFog,3\n", "song|n", `[["'Rain'",1],["Sun",2],["Fog",3]]`, ""},
		"with_double": {"sql,who\n'a',\"Berg, Ola\"\n'b',Ida\n", "sql|who", `[["'a'","Berg, Ola"],["'b'","Ida"]]`, ""},
	})
	open := "no,who\n1,'Ida'\n2,'Liv'\n3,'Kai'\n4,'Ola\n5,'Eva'\n"
	start(t, folderOf(t, map[string]string{"t.csv": open})).query(t, "FROM t").wantError("IOException", "line 5 opens a quotation mark")
}

func TestSpacesAsSeparators(t *testing.T) {
	t.Parallel()
	checkLayouts(t, map[string]layoutCase{
		"quoted":    {"\"who\" \"fee\"\n\"Berg, Ola\" 5\n\"Ida\" 6\n", "who|fee", `[["Berg, Ola",5],["Ida",6]]`, ""},
		"row_names": {"\"kg\" \"cm\"\n\"1\" 5 6\n\"2\" 7 8\n", "column1|kg|cm", `[[1,5,6],[2,7,8]]`, "row names"},
		"bare":      {"who kg cm\nIda 5 6\n", "who kg cm", `[["Ida 5 6"]]`, "If spaces separate"},
		"names":     {"full name\nIda Berg\n", "full name", `[["Ida Berg"]]`, ""},
		"births":    {"date of birth\n31 Jan 1990\n", "date of birth", `[["1990-01-31"]]`, ""},
	})
}

func TestOneColumnOrATitle(t *testing.T) {
	t.Parallel()
	checkLayouts(t, map[string]layoutCase{
		"lists":        {"genres\njazz\njazz;soul\nfolk;soul\n", "genres", `[["jazz"],["jazz;soul"],["folk;soul"]]`, ""},
		"uneven_lists": {"genres\njazz|soul\nfolk|pop|ska\nrock\ndub|funk\n", "genres", `[["jazz|soul"],["folk|pop|ska"],["rock"],["dub|funk"]]`, ""},
		"number_lists": {"ids\n1\n2;3\n4;5;6\n", "ids", `[["1"],["2;3"],["4;5;6"]]`, ""},
		"texts":        {"Clients\nname;town\nIda;Bodø\nOla;Moss\n", "name|town", `[["Ida","Bodø"],["Ola","Moss"]]`, ""},
		"no_rows":      {"Payments in June\nday,payee,fee\n", "day|payee|fee", `[]`, ""},
		"two_titles":   {"Payments\nJune\n\nday;payee;fee\n", "day|payee|fee", `[]`, ""},
		"after_keys":   {"Account,771\nOwner,Ida\n\nday,payee,fee\n", "day|payee|fee", `[]`, ""},
		"no_header":    {"2\n1,7.5\n2,8.5\n", "column1|column2", `[[1,"7.5"],[2,"8.5"]]`, "above the table"},
		"wide_title":   {"Run 4,by Ida,Monday\nnm,level\n1,5\n2,6\n3,7\n", "nm|level", `[[1,5],[2,6],[3,7]]`, "above the table"},
	})
}

func TestRowNamesAndHeadersOfSeveralRows(t *testing.T) {
	t.Parallel()
	checkLayouts(t, map[string]layoutCase{
		"r_semicolons": {"\"kg\";\"cm\"\n\"p\";5;6\n\"q\";7;8\n", "column1|kg|cm", `[["p",5,6],["q",7,8]]`, "row names"},
		"r_commas":     {"\"kg\",\"cm\"\n\"1\",5,6\n\"2\",7,8\n", "column1|kg|cm", `[[1,5,6],[2,7,8]]`, "row names"},
		"units":        {"no,item,fee,count\n,,€,-\n1,pen,2.50,3\n2,ink,11.25,4\n", "no|item|fee|count", `[[1,"pen","2.50",3],[2,"ink","11.25",4]]`, "line 2"},
		"spanning":     {"who,Meals,,All\n,Lunch,Tea,\nIda,4,2,6\nOla,3,,3\n", "who|Meals Lunch|Meals Tea|All", `[["Ida",4,2,6],["Ola",3,null,3]]`, "line 2"},
		"over_texts":   {"who,Home,\n,Street,Town\nIda,Kai,Moss\n", "who|Home Street|Home Town", `[["Ida","Kai","Moss"]]`, "line 2"},
		"over_years":   {"land,In,,Out,\n,2024,2025,2024,2025\nx,1,2,3,4\n", "land|In 2024|In 2025|Out 2024|Out 2025", `[["x",1,2,3,4]]`, "header"},
		"only_groups":  {"wet,,dry,\nx,y,x,y\n1,2,3,4\n5,6,7,8\n", "wet x|wet y|dry x|dry y", `[[1,2,3,4],[5,6,7,8]]`, "line 1"},
		"three_rows":   {"who,Staff,,,\n,Day,,Night,\n,n,h,n,h\nIda,1,2,3,4\n", "who|Staff Day n|Staff Day h|Staff Night n|Staff Night h", `[["Ida",1,2,3,4]]`, "header"},
		"few_names":    {"Stock,,,kg\n5,6,7,8\n1,2,3,4\n", "Stock|column2|column3|kg", `[[5,6,7,8],[1,2,3,4]]`, "2 columns have values but no heading"},
		"an_index":     {",who,town\np,,Moss\nq,Ida,Oslo\n", "column1|who|town", `[["p",null,"Moss"],["q","Ida","Oslo"]]`, ""},
		"a_word":       {"who,fee\n,pending\nIda,4\nOla,5\n", "who|fee", `[[null,"pending"],["Ida","4"],["Ola","5"]]`, `not "pending"`},
	})
}

func TestTotalsAndFootnotesAreToldFromData(t *testing.T) {
	t.Parallel()
	const two, both = "who,fee\nIda,15\nOla,25\n", `[["Ida",15],["Ola",25]`
	checkLayouts(t, map[string]layoutCase{
		"sparse":      {two + "\nLiv,\n", "who|fee", both + `,["Liv",null]]`, "Kept as data"},
		"footnote":    {two + "\nSource: till,\n", "who|fee", both + `]`, "Left out"},
		"notes_below": {"who,town\nIda,Moss\n\nNotes,\nMoss,a port\n", "who|town", `[["Ida","Moss"],["Notes",null],["Moss","a port"]]`, `titles or footnotes: line 4 ("Notes")`},
		"sentence":    {two + "\nAll fees are before tax,\n", "who|fee", both + `]`, "Left out"},
		"label_after": {"# ----\n# Fees\n# ----\n\nwho,fee\n,40,Grand total\nIda,15\nOla,25\n", "who|fee", both + `]`, "Grand total"},
		"a_firm":      {two + "Total Roofing AS,70\n", "who|fee", both + `,["Total Roofing AS",70]]`, ""},
		"adds_up":     {two + "Total North,40\nLiv,1\n", "who|fee", both + `,["Total North",40],["Liv",1]]`, "look like totals"},
		"no_details":  {"who,town,fee\nIda,Moss,15\nTotal North,,90\n", "who|town|fee", `[["Ida","Moss",15],["Total North",null,90]]`, "look like totals"},
	})
}
