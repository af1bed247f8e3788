package main

import (
	"fmt"
	"slices"
	"strings"
)

// warehouse is a retailer's database of over 100 tables in 8 schemas, with the near
// namesakes and the few declared keys that real ones have.
var warehouse = dataset{"warehouse", warehouseSQL}

// warehouseTables has a line for each schema and, below it, for each table: its
// name, its size and its columns after the id. A column's values follow from
// its name, unless it names the table that it refers to or lists its values.
const warehouseTables = `
sales
orders 40000 customer_id>customers store_id>stores ordered_at status=delivered|delivered|shipped|cancelled|returned channel=web|app|store currency=EUR shipping_fee
order_items 90000 order_id>orders product_id>products quantity unit_price discount_amount
order_notes 900 order_id>orders employee_id>employees body created_at
order_status_history 9000 order_id>orders status=delivered|shipped|cancelled changed_at
returns 1200 order_id>orders reason=damaged|late|unwanted refund_amount created_at
return_items 1500 return_id>returns product_id>products quantity
carts 5000 customer_id>customers created_at is_abandoned
cart_items 9000 cart_id>carts product_id>products quantity
quotes 400 customer_id>customers total_amount expires_on
quote_lines 900 quote_id>quotes product_id>products quantity unit_price
stores 40 name region_id>regions opened_on floor_area
store_hours 280 store_id>stores weekday opens_at closes_at
regions 6 name=North|South|East|West|Central|Islands manager_name
gift_cards 700 code balance_amount expires_on
sales_targets 240 store_id>stores starts_on target_amount
crm
customers 8000 first_name last_name email_address segment=consumer|business|education signed_up_on country_id>countries
customer_addresses 9000 customer_id>customers street city postal_code is_default
customer_notes 800 customer_id>customers body created_at
customer_consents 8000 customer_id>customers purpose=email|sms|profiling granted_at
countries 30 name iso_code
contacts 1500 account_id>accounts full_name phone
accounts 600 name industry annual_amount
leads 2500 source=web|fair|referral status=new|qualified|lost created_at
opportunities 700 account_id>accounts stage=open|won|lost expected_amount closes_on
activities 4000 contact_id>contacts kind=call|email|visit occurred_at
loyalty_tiers 4 name min_points
loyalty_points 9000 customer_id>customers points earned_at
territories 12 name region_id>regions
segments 9 name definition
catalog
products 1200 sku name category_id>categories brand_id>brands list_price is_active
categories 12 name=Garden|Kitchen|Toys|Books|Audio|Sports|Office|Pets|Tools|Beauty|Lighting|Storage sort_order
brands 80 name country_id>countries
product_variants 3000 product_id>products colour size barcode
product_images 3600 product_id>products url position
product_reviews 6000 product_id>products customer_id>customers rating body created_at
product_attributes 5000 product_id>products attribute value
product_tags 2400 product_id>products tag_id>tags
tags 90 name
price_lists 6 name currency=EUR|GBP starts_on
price_history 7000 product_id>products list_price starts_on
bundles 50 name bundle_price
bundle_items 160 bundle_id>bundles product_id>products quantity
category_translations 48 category_id>categories language label
logistics
warehouses 8 name region_id>regions capacity
bins 900 warehouse_id>warehouses aisle shelf
stock_levels 9000 product_id>products warehouse_id>warehouses quantity counted_at
stock_movements 20000 product_id>products bin_id>bins quantity moved_at
suppliers 120 name country_id>countries lead_days
supplier_contracts 150 supplier_id>suppliers starts_on ends_on
purchase_orders 1400 supplier_id>suppliers ordered_at status=open|received
purchase_order_lines 5000 purchase_order_id>purchase_orders product_id>products quantity unit_price
goods_receipts 1300 purchase_order_id>purchase_orders received_at
shipments 30000 order_id>orders carrier_id>carriers dispatched_at delivered_at weight_grams freight_amount service=standard|express|pickup
shipment_scans 9000 shipment_id>shipments location scanned_at
carriers 7 name phone
routes 60 carrier_id>carriers origin destination
vehicles 45 plate capacity bought_on
finance
invoices 30000 order_id>orders issued_on due_on total_amount status=paid|paid|open|overdue
invoice_lines 9000 invoice_id>invoices description net_amount tax_rate_id>tax_rates
payments 28000 invoice_id>invoices method=card|transfer|wallet paid_amount paid_at
refunds 1100 payment_id>payments refund_amount refunded_at
credit_notes 500 invoice_id>invoices credit_amount issued_on
tax_rates 14 country_id>countries percent starts_on
exchange_rates 2000 currency=USD|GBP|CHF rate quoted_on
ledger_accounts 140 code name
journal_entries 6000 posted_on memo
journal_lines 12000 journal_entry_id>journal_entries ledger_account_id>ledger_accounts debit_amount credit_amount
cost_centres 25 code name
budgets 300 cost_centre_id>cost_centres starts_on planned_amount
expenses 3000 employee_id>employees category=travel|meals|equipment claimed_amount spent_on
bank_transactions 8000 reference booked_amount booked_on
people
employees 650 full_name department_id>departments store_id>stores hired_on
departments 14 name cost_centre_id>cost_centres
positions 60 title grade
salaries 1800 employee_id>employees annual_amount starts_on
payroll_runs 36 paid_on total_amount
payslips 9000 payroll_run_id>payroll_runs employee_id>employees gross_amount net_amount
shifts 9000 employee_id>employees store_id>stores starts_at ends_at
absences 2200 employee_id>employees kind=holiday|sick|parental starts_on days
appraisals 1100 employee_id>employees score held_on
courses 40 title hours
enrolments 1500 course_id>courses employee_id>employees completed_on
vacancies 70 position_id>positions opened_on
applicants 900 vacancy_id>vacancies full_name stage=applied|interview|offer
benefits 12 name monthly_amount
marketing
campaigns 90 name channel=email|search|social starts_on budget_amount
ad_groups 300 campaign_id>campaigns name
ad_spend 6000 ad_group_id>ad_groups spent_on spent_amount clicks
email_sends 9000 campaign_id>campaigns customer_id>customers sent_at is_opened
coupons 200 code discount_amount expires_on
coupon_redemptions 3000 coupon_id>coupons order_id>orders
affiliates 60 name commission_percent
referrals 1400 affiliate_id>affiliates customer_id>customers referred_at
experiments 30 name starts_on
experiment_assignments 8000 experiment_id>experiments customer_id>customers arm=control|treatment
web_sessions 50000 customer_id>customers started_at landing_page
web_events 3000000 web_session_id>web_sessions occurred_at event_type=page_view|page_view|page_view|search|add_to_cart|checkout device=mobile|desktop|tablet page_path duration_ms
search_terms 4000 term searches
surveys 15 title sent_on
support
tickets 12000 customer_id>customers agent_id>agents subject status=CLOSED|CLOSED|OPEN|PENDING_CUST|SOLVED|ON_HOLD|CLOSED priority=low|normal|urgent opened_at
ticket_messages 9000 ticket_id>tickets body sent_at
ticket_tags 6000 ticket_id>tickets label
agents 45 full_name team_id>teams
teams 5 name
service_levels 4 name response_minutes
satisfaction_ratings 5000 ticket_id>tickets score rated_at
calls 7000 agent_id>agents started_at duration_seconds
chats 6000 agent_id>agents started_at transcript
articles 260 title body published_on
escalations 500 ticket_id>tickets team_id>teams escalated_at
warranty_claims 650 product_id>products status=open|approved|rejected filed_on
canned_replies 80 title body
`

func warehouseSQL() string {
	var lines [][]string
	sizes := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(warehouseTables)) {
		fields := strings.Fields(line)
		if lines = append(lines, fields); len(fields) > 1 {
			sizes[fields[0]] = fields[1]
		}
	}
	var sql strings.Builder
	var schema string
	for _, fields := range lines {
		if len(fields) == 1 {
			schema = fields[0]
			fmt.Fprintf(&sql, "CREATE SCHEMA %s;", schema)
			continue
		}
		fmt.Fprintf(&sql, "CREATE TABLE %s.%s AS SELECT i + 1 AS id", schema, fields[0])
		for _, column := range fields[2:] {
			name, value := columnSQL(column, sizes)
			fmt.Fprintf(&sql, `, %s AS "%s"`, value, name)
		}
		fmt.Fprintf(&sql, " FROM range(%s) AS numbers (i);", fields[1])
	}
	return sql.String() + `ALTER TABLE crm.customers ADD PRIMARY KEY (id); ALTER TABLE catalog.products ADD PRIMARY KEY (id);
		COMMENT ON TABLE sales.orders IS 'One row for each order, in any channel.';
		COMMENT ON TABLE sales.order_items IS 'The lines of an order.';
		COMMENT ON TABLE support.tickets IS 'Requests to customer support.';
		COMMENT ON TABLE marketing.web_events IS 'Clickstream of the web shop.'`
}

func columnSQL(column string, sizes map[string]string) (name, value string) {
	random := func(below string) string { return fmt.Sprintf("(hash(i, '%s') %% %s)::INTEGER", column, below) }
	if name, target, refers := strings.Cut(column, ">"); refers {
		return name, "1 + " + random(sizes[target])
	}
	if name, list, isListed := strings.Cut(column, "="); isListed {
		return name, fmt.Sprintf("string_split('%s', '|')[1 + i %% %d]", list, strings.Count(list, "|")+1)
	}
	switch last := column[strings.LastIndexByte(column, '_')+1:]; {
	case last == "at":
		return column, "TIMESTAMP '2025-01-01' + to_seconds(" + random("63072000") + ")"
	case last == "on":
		return column, "DATE '2025-01-01' + " + random("730")
	case strings.HasPrefix(column, "is_"):
		return column, random("4") + " > 0"
	case slices.Contains(strings.Fields("amount price fee rate"), last):
		return column, "(" + random("20000") + " / 100)::DECIMAL(10, 2)"
	case slices.Contains(strings.Fields("quantity rating score grade position weekday days hours percent order"), last):
		return column, "1 + " + random("5")
	case slices.Contains(strings.Fields("grams ms seconds minutes points clicks searches capacity area"), last):
		return column, random("5000")
	default:
		return column, fmt.Sprintf("'%s ' || (i + 1)", strings.ReplaceAll(column, "_", " "))
	}
}
