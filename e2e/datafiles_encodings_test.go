package e2e

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
)

func TestLegacyEncodingsAreGuessedAndNamed(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		encoding encoding.Encoding
		name     string
		values   string
	}{
		"russian":  {charmap.Windows1251, "windows-1251", "Новгород Тверь Владимир Кострома Смоленск"},
		"greek":    {charmap.Windows1253, "windows-1253", "Πάτρα Λάρισα Ηράκλειο Καλαμάτα Ιωάννινα Άρτα…"},
		"japanese": {japanese.ShiftJIS, "shift_jis", "コーヒー ノートパソコン プリンター デジタルカメラ スマートフォン テレビ ①セット"},
		"hiragana": {japanese.ShiftJIS, "shift_jis", "札幌 やまださん 福岡 いとうさん 横浜 わたなべ 京都 こばやし"},
		"kanji":    {japanese.ShiftJIS, "shift_jis", "商品名 数量 単価 請求書 支払日 株式会社"},
		"czech":    {charmap.Windows1250, "windows-1250", "Příjem Převod Poplatek Výběr Nájemné Pojištění Splátka Předplatné"},
		"turkish":  {charmap.Windows1254, "windows-1254", "Açıklama Alışveriş Ödemeler Kırtasiye Bağışlar Satışları"},
		"arabic":   {charmap.Windows1256, "windows-1256", "القاهرة الرياض الكويت الدوحة المنامة"},
		"german":   {charmap.Windows1252, "windows-1252", "Größe plain"},
		"korean":   {korean.EUCKR, "euc-kr", "서울 부산 대구 인천 광주 대전"},
		// The first two letters are also valid UTF-8.
		"chinese": {simplifiedchinese.GBK, "gb18030", "支付方式 交易时间 商品名称 北京 上海 中国银行"},
		"western": {charmap.Windows1252, "windows-1252", "Besançon Nîmes Orléans"},
		"pound":   {charmap.Windows1252, "windows-1252", "£ plain"},
		"euro":    {charmap.Windows1252, "windows-1252", "€ plain"},
		// Fifty of these lines would look Korean to the detector.
		"repeats": {charmap.Windows1252, "windows-1252", strings.Repeat("Åsa ", 50) + "plain"},
	}
	files := map[string]string{}
	for table, c := range cases {
		files[table+".csv"] = encoded(t, c.encoding, "id,word\n1,"+strings.ReplaceAll(c.values, " ", "\n1,")+"\n")
	}
	s := start(t, folderOf(t, files))
	for table, c := range cases {
		t.Run(table, func(t *testing.T) {
			first, _, _ := strings.Cut(c.values, " ")
			r := s.query(t, "SELECT string_agg(word, ' ') FROM "+table).wantRows(`[["` + c.values + `"]]`)
			wantContains(t, r.Notice, c.name, "guess", `"`+first+`"`)
		})
	}
}

func TestShortTablesInLegacyEncodings(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{
		"shops.csv": encoded(t, japanese.ShiftJIS, "店舗,店長,売上\n神戸,山本さん,10\n仙台,なかむら,20\n神戸,きむら,30\n"),
		"towns.csv": encoded(t, charmap.Windows1251, "Место;Кассир;Выручка\nТула;Семён;10\nПермь;Елена;20\nКурск;Андрей;30\n"),
	}))
	s.query(t, "SELECT 店舗, 店長 FROM shops").wantRows(`[["神戸","山本さん"],["仙台","なかむら"],["神戸","きむら"]]`)
	s.query(t, "SELECT Место, Кассир FROM towns").wantRows(`[["Тула","Семён"],["Пермь","Елена"],["Курск","Андрей"]]`)
}

func TestEncodingIsGuessedFromBytesThatComeLate(t *testing.T) {
	t.Parallel()
	plain := "id,word\n" + strings.Repeat("1,"+strings.Repeat("plain ", 200)+"\n", 1000)
	s := start(t, folderOf(t, map[string]string{
		"cafe.csv":    plain + "2,caf\xe9\n",
		"city.csv.gz": gzipped(t, encoded(t, charmap.Windows1251, plain+"2,Нижний Новгород и Великие Луки\n")),
		"record.json": encoded(t, charmap.Windows1252, `[{"word":"plain"},{"word":"Málaga"}]`),
		"parcels.csv": encoded(t, charmap.Windows1252, parcelsCSV),
	}))
	wantContains(t, s.query(t, "SELECT word FROM cafe WHERE id = 2").wantRows(`[["café"]]`).Notice, "windows-1252", "café")
	wantContains(t, s.query(t, "SELECT word FROM city WHERE id = 2").wantRows(`[["Нижний Новгород и Великие Луки"]]`).Notice, "windows-1251")
	wantContains(t, s.query(t, "FROM record").wantRows(`[["plain"],["Málaga"]]`).Notice, "Málaga")
	s.query(t, "FROM parcels").wantParcels()
}

func TestEncodingsThatCannotBeTold(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{
		"polish.csv": encoded(t, charmap.Windows1250, "id,town\n1,Białystok\n2,Poznań\n"),
		"marked.csv": "\ufeffid,town\n1,Z\xfcrich\n",
		"noise.csv":  "id,town\n1,\x81\x8d\x8f\x90\x9d\xff\x81\n",
	}))
	wantContains(t, s.query(t, "FROM polish").wantSuccess().Notice, "guess", `"Bia`, `ystok"`)
	s.query(t, "FROM marked").wantError("IOException", "mixes UTF-8")
	s.query(t, "FROM noise").wantError("IOException", "encoding could not be told")
}
