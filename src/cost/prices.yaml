# DynamoDB prices in US dollars, without the free tier, reserved capacity or tax. A file of the same form, given as
# --prices FILE, replaces the classes that it lists. Figures that are not known are left out.
#
# These come from third-party transcriptions of AWS's price list. Check them at aws.amazon.com/dynamodb/pricing.
version: 1
as_of: 2026-10-28
regions:
  us-east-1:
    standard:
      million_writes: 0.625
      million_reads: 0.125
      wcu_hour: 0.00065
      rcu_hour: 0.00013
      gb_month: 0.25
    infrequent_access:
      million_writes: 0.78
      million_reads: 0.155
      wcu_hour: 0.00081
      rcu_hour: 0.00016
      gb_month: 0.10
  eu-west-1:
    standard:
      million_writes: 0.705
      million_reads: 0.1415
      gb_month: 0.283
  eu-central-1:
    standard:
      million_writes: 0.7625
      million_reads: 0.1525
      wcu_hour: 0.000793
      rcu_hour: 0.0001586
      gb_month: 0.306
  ap-northeast-1:
    standard:
      million_writes: 0.715
      million_reads: 0.1425
      gb_month: 0.285
